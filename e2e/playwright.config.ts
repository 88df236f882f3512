import { defineConfig } from "@playwright/test";
import { findChromium } from "../scripts/setup/system-packages.js";

export default defineConfig({
  testDir: process.env.TEST_AGENT_CLIS ? "backends" : "browser",
  testMatch: "*.spec.ts",
  outputDir: "../test-results",
  globalSetup: "./support/template.ts",
  retries: 0,
  workers: 3,
  fullyParallel: !process.env.TEST_AGENT_CLIS,
  forbidOnly: true,
  timeout: 180_000,
  expect: { timeout: 30_000 },
  reporter: "list",
  use: {
    viewport: { width: 1440, height: 900 },
    actionTimeout: 30_000,
    contextOptions: { reducedMotion: "reduce" },
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: await findChromium(),
      args: ["--disable-quic", "--disable-gpu", "--disable-software-rasterizer"],
    },
  },
});
