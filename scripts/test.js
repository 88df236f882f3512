import { ensureBuilt } from "./setup/build.js";
import { run, stage } from "./setup/run.js";
import { ensureSystemPackages } from "./setup/system-packages.js";

await ensureBuilt();
await ensureSystemPackages();

stage("Unit, driver and server tests");
run(process.execPath, ["node_modules/vitest/vitest.mjs", "run"]);

stage("Browser tests");
run(process.execPath, [
  "node_modules/@playwright/test/cli.js",
  "test",
  "--config",
  "e2e/playwright.config.ts",
]);
