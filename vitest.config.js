import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

/** Small files that take long. One that started last would leave the other workers idle. */
const SLOW_FILES = /\/(load|chaos|conformance|macos|faults|backup|demo|mcp|murmur)\.test\.ts$/;

class SlowFilesFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => (SLOW_FILES.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  resolve: { alias: { "@": import.meta.dirname } },
  test: {
    include: process.env.TEST_AGENT_CLIS
      ? ["e2e/backends/*.test.ts"]
      : ["{lib,db,components}/**/*.test.ts", "e2e/server/*.test.ts"],
    globalSetup: "e2e/support/template.ts",
    setupFiles: "e2e/support/between-files.ts",
    // A worker loads the server's code and compiles the database's WebAssembly once, not once a file.
    isolate: Boolean(process.env.TEST_AGENT_CLIS),
    // As the server sets them. Starting a program costs in proportion to its parent's memory.
    execArgv: ["--liftoff-only", "--heap-growing-percent=20"],
    sequence: { sequencer: SlowFilesFirst },
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // More than there may be cores, because much of each test is waiting.
    maxWorkers: 4,
    expect: { requireAssertions: true, poll: { timeout: 30_000, interval: 150 } },
  },
});
