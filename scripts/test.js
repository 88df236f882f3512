import { ensureBuilt } from "./setup/build.js";
import { run, stage } from "./setup/run.js";
import { ensureSystemPackages } from "./setup/system-packages.js";

const VITEST = "node_modules/vitest/vitest.mjs";
const LARGE_FLEET = "e2e/server/large-fleet.test.ts";

await ensureBuilt();
await ensureSystemPackages();

stage("Unit, driver and server tests");
run(process.execPath, [VITEST, "run", "--exclude", LARGE_FLEET]);

// Alone, because every other test's look at the machine would have to read its thousand processes.
stage("A fleet of 500");
run(process.execPath, [VITEST, "run", LARGE_FLEET]);

stage("Browser tests");
run(process.execPath, [
  "node_modules/@playwright/test/cli.js",
  "test",
  "--config",
  "e2e/playwright.config.ts",
]);
