// The tests that need root: real agent CLIs and backends in a loopback-only network namespace, cgroups, and a second user.
import { execFileSync } from "node:child_process";
import { ensureAgentClis } from "./setup/agent-clis.js";
import { ensureBuilt } from "./setup/build.js";
import { ensureCondaPrograms } from "./setup/conda-programs.js";
import { fail, root, run, stage } from "./setup/run.js";
import { ensureSystemPackages } from "./setup/system-packages.js";

const USUAL = /** @type {const} */ (["claude", "codex"]);
const ALL = /** @type {const} */ ([...USUAL, "gemini", "opencode"]);

if (process.platform !== "linux" || process.getuid?.() !== 0) {
  fail(
    "These tests need root on Linux, for a network namespace and cgroups. Run:\n\n  sudo npm run test:backends\n",
  );
}
await ensureBuilt();
await ensureSystemPackages({ backends: true });
const condaPrograms = [ensureCondaPrograms("kubernetes"), ensureCondaPrograms("ntfy")].join(":");

const args = process.argv.slice(2);
const clis = args.includes("--all") ? ALL : USUAL;
const agentPrograms = ensureAgentClis([...clis]);

stage("Backend tests");
const env = {
  ...process.env,
  PATH: `${agentPrograms}:${process.env.PATH}:/usr/sbin:${condaPrograms}`,
  TEST_AGENT_CLIS: clis.join(),
};
/** @param {string[]} command */
function runPrivately(...command) {
  const inside = 'ip link set lo up && exec "$@"';
  run("unshare", ["--net", "--mount", "sh", "-c", inside, "sh", process.execPath, ...command], { env });
}

const filters = args.filter((arg) => arg !== "--all" && arg !== "--browser");
const isShallow = execFileSync("git", ["rev-parse", "--is-shallow-repository"], { cwd: root }).includes(
  "true",
);
const leftOut =
  isShallow && !filters.some((filter) => filter.includes("upgrade")) ? ["--exclude", "**/upgrade*"] : [];
if (leftOut.length > 0) stage("Leaving out the upgrade tests, which need `git fetch --unshallow`");
if (!args.includes("--browser"))
  runPrivately("node_modules/vitest/vitest.mjs", "run", ...filters, ...leftOut);
if (filters.length === 0 || args.includes("--browser")) {
  stage("Backend tests in the browser");
  runPrivately(
    "node_modules/@playwright/test/cli.js",
    "test",
    "--config",
    "e2e/playwright.config.ts",
    ...filters,
  );
}
