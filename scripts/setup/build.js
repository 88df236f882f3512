import fs from "node:fs";
import path from "node:path";
import { ensureDependencies } from "./dependencies.js";
import { buildPrograms } from "./programs.js";
import { root, run, stage } from "./run.js";
import { unlessFresh } from "./stamp.js";

const SETTINGS = ["package-lock.json", "tsconfig.json", "scripts/setup/build.js"];
const EMPTY_DATABASE_SCRIPT = "scripts/setup/empty-database.js";

function buildEmptyDatabase() {
  stage("Making the empty database");
  fs.mkdirSync(path.join(root, "dist"), { recursive: true });
  run(process.execPath, ["--liftoff-only", EMPTY_DATABASE_SCRIPT]);
}

function buildDashboard() {
  stage("Building the dashboard (about a minute)");
  const env = /** @type {NodeJS.ProcessEnv} */ ({
    ...process.env,
    NODE_ENV: "production",
    NEXT_TELEMETRY_DISABLED: "1",
  });
  run(process.execPath, [path.join(root, "node_modules", "next", "dist", "bin", "next"), "build"], {
    env,
    quiet: true,
  });
}

/** Installs what is missing and builds what is stale. The command line and REST do not need a fresh dashboard. */
export async function ensureBuilt({ withTestTools = true } = {}) {
  ensureDependencies({ withTestTools });
  await unlessFresh(
    "dist/empty-database.stamp",
    [EMPTY_DATABASE_SCRIPT, "db/migrations", ...SETTINGS],
    buildEmptyDatabase,
  );
  await unlessFresh("dist/.stamp", ["lib", "db", "scripts/setup/programs.js", ...SETTINGS], buildPrograms);
  if (process.env.CURFEW_DEV) return;
  if (process.env.KEEP_DASHBOARD && fs.existsSync(path.join(root, ".next", "BUILD_ID"))) return;
  await unlessFresh(
    ".next/.stamp",
    ["app", "components", "lib", "db", "next.config.js", "postcss.config.js", ...SETTINGS],
    buildDashboard,
  );
}
