import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { alias: { "@": import.meta.dirname } },
  test: {
    include: process.env.TEST_AGENT_CLIS
      ? ["e2e/backends/*.test.ts"]
      : ["{lib,db,components}/**/*.test.ts", "e2e/server/*.test.ts"],
    globalSetup: "e2e/support/template.ts",
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // More than there may be cores, because much of each test is waiting.
    maxWorkers: 4,
    expect: { requireAssertions: true, poll: { timeout: 30_000, interval: 150 } },
  },
});
