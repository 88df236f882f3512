/** @type {import("next").NextConfig} */
export default {
  poweredByHeader: false,
  images: { unoptimized: true },
  // `npm run typecheck` does this, so that a first start is not held up by it.
  typescript: { ignoreBuildErrors: true },
  turbopack: { root: import.meta.dirname },
};
