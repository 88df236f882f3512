import { defineConfig } from "@playwright/test";
import { findChromium } from "../scripts/setup/system-packages.js";

/** A kubelet or a dozen real agents can keep a test waiting far longer than the dashboard does. */
const patience = process.env.TEST_AGENT_CLIS ? 4 : 1;

export default defineConfig({
  testDir: process.env.TEST_AGENT_CLIS ? "backends" : "browser",
  testMatch: "*.spec.ts",
  outputDir: "../test-results",
  globalSetup: "./support/template.ts",
  retries: 0,
  workers: 3,
  fullyParallel: !process.env.TEST_AGENT_CLIS,
  forbidOnly: true,
  timeout: patience * 180_000,
  expect: { timeout: patience * 30_000 },
  reporter: "list",
  use: {
    viewport: { width: 1440, height: 900 },
    actionTimeout: patience * 30_000,
    contextOptions: { reducedMotion: "reduce" },
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: await findChromium(),
      args: ["--disable-quic", "--disable-gpu", "--disable-software-rasterizer"],
    },
  },
});
