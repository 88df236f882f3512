/** @type {import("next").NextConfig} */
export default {
  poweredByHeader: false,
  // It costs the server more than it saves on loopback. A proxy can do it for other readers.
  compress: false,
  experimental: {
    // Pages and routes that nobody uses would otherwise stay in memory.
    preloadEntriesOnStart: false,
    // Only a later build reads the cache, and someone who just runs Curfew builds it once.
    turbopackFileSystemCacheForBuild: process.env.npm_lifecycle_event !== "start",
    // Nothing reads the server's source maps, and the package leaves them out.
    turbopackSourceMaps: process.env.NODE_ENV !== "production",
  },
  images: { unoptimized: true },
  // `npm run typecheck` does this, so that a first start is not held up by it.
  typescript: { ignoreBuildErrors: true },
  turbopack: { root: import.meta.dirname },
};
