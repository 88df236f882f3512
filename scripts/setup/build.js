import fs from "node:fs";
import path from "node:path";
import { ensureDependencies } from "./dependencies.js";
import { root, run, stage } from "./run.js";
import { unlessFresh } from "./stamp.js";

const SETTINGS = ["package-lock.json", "tsconfig.json", "scripts/setup/build.js"];
const EMPTY_DATABASE_SCRIPT = "scripts/setup/empty-database.js";

/** Every start loads these. As a thousand separate files, they would take most of its time. */
const BUNDLED = [
  "@hono/node-server",
  "better-auth",
  "commander",
  "drizzle-orm",
  "hono",
  "prom-client",
  "rate-limiter-flexible",
  "yaml",
  "zod",
  "zod-openapi",
];

/** For CommonJS packages inside a module. */
const REQUIRE = {
  js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
};

/** The command line and the server around the dashboard. */
async function buildPrograms() {
  stage("Building the command line");
  const { build } = await import("esbuild");
  const { dependencies } = JSON.parse(fs.readFileSync(path.join(root, "package.json"), "utf8"));
  for (const entry of fs.readdirSync(path.join(root, "dist")))
    if (!entry.startsWith("empty-database")) fs.rmSync(path.join(root, "dist", entry), { recursive: true });
  await build({
    absWorkingDir: root,
    entryPoints: {
      cli: "lib/cli/main.ts",
      serve: "lib/server/serve.ts",
      "demo-agent": "lib/use-cases/demo/agent.ts",
    },
    outdir: "dist",
    bundle: true,
    // Keeps the server out of what a quick command has to load.
    splitting: true,
    external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
    banner: REQUIRE,
    platform: "node",
    target: "node20",
    format: "esm",
    logLevel: "warning",
  });
  // What is copied to a host over SSH: single files, without the commands that need a server's packages.
  await build({
    absWorkingDir: root,
    entryPoints: { helper: "lib/backends/drivers/ssh/helper.ts", cli: "lib/cli/main.ts" },
    outdir: "dist/host",
    bundle: true,
    minify: true,
    external: [
      "@/lib/server/*",
      "@/lib/cli/offline",
      "@/lib/store/*",
      "@/lib/use-cases/backup/*",
      "@/lib/config/config",
      "open",
      "libsql",
    ],
    banner: REQUIRE,
    platform: "node",
    target: "node20",
    format: "esm",
    logLevel: "warning",
  });
}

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
  await unlessFresh("dist/.stamp", ["lib", "db", ...SETTINGS], buildPrograms);
  if (process.env.CURFEW_DEV) return;
  if (process.env.KEEP_DASHBOARD && fs.existsSync(path.join(root, ".next", "BUILD_ID"))) return;
  await unlessFresh(
    ".next/.stamp",
    ["app", "components", "lib", "db", "next.config.js", "postcss.config.js", ...SETTINGS],
    buildDashboard,
  );
}
