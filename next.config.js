/** @type {import("next").NextConfig} */
export default {
  poweredByHeader: false,
  // It costs the server more than it saves on loopback. A proxy can do it for other readers.
  compress: false,
  // Pages and routes that nobody uses would otherwise stay in memory.
  experimental: { preloadEntriesOnStart: false },
  images: { unoptimized: true },
  // `npm run typecheck` does this, so that a first start is not held up by it.
  typescript: { ignoreBuildErrors: true },
  turbopack: { root: import.meta.dirname },
};
