// The dashboard with hot reload, on a scratch home with the demo fleet. The server restarts when lib/ or db/ changes.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { ensureDependencies } from "./setup/dependencies.js";
import { root, stage } from "./setup/run.js";

const SETTLE_MS = 200;

ensureDependencies();
const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "curfew-dev-")));
const home = path.join(scratch, "home");
fs.mkdirSync(home);
// So that work in progress is never offered the developer's own agents.
fs.writeFileSync(path.join(home, "config.yaml"), `adopt:\n  within: [${JSON.stringify(scratch)}]\n`);
const env = { ...process.env };
for (const name of Object.keys(env)) if (/^(CURFEW_(?!LOG_LEVEL)|TMUX)/.test(name)) delete env[name];
Object.assign(env, { CURFEW_HOME: home, TMUX_TMPDIR: scratch, CURFEW_DEV: "1" });

/** @type {import("node:child_process").ChildProcess | undefined} */
let server;
let isFirstStart = true;

async function stopServer() {
  if (!server || server.exitCode !== null || server.signalCode) return;
  server.kill("SIGTERM");
  await once(server, "exit");
}

async function restart() {
  await stopServer();
  const options = /** @type {const} */ ({ cwd: root, env, stdio: "inherit" });
  if (spawnSync(process.execPath, ["scripts/build.js"], options).status !== 0)
    return stage("Waiting for a change that builds");
  const flags = [
    "--demo",
    "--port",
    "4748",
    ...(isFirstStart ? [] : ["--no-browser"]),
    ...process.argv.slice(2),
  ];
  server = spawn(process.execPath, ["bin/curfew.js", "serve", ...flags], options);
  isFirstStart = false;
}

/** Agents outlive the server, so the scratch home's tmux is ended before its socket goes. */
function removeScratch() {
  const sockets = path.join(scratch, `tmux-${process.getuid?.()}`);
  for (const name of fs.existsSync(sockets) ? fs.readdirSync(sockets) : [])
    spawnSync("tmux", ["-S", path.join(sockets, name), "kill-server"]);
  fs.rmSync(scratch, { recursive: true, force: true });
}

stage(`The scratch home is ${home}`);
let latest = restart();
/** @type {NodeJS.Timeout | undefined} */
let timer;

const watchers = ["lib", "db"].map((folder) =>
  fs.watch(path.join(root, folder), { recursive: true }, (_, file) => {
    if (!file || !/(?<!\.test)\.(ts|sh|sql)$/.test(file)) return;
    clearTimeout(timer);
    timer = setTimeout(() => {
      stage(`${folder}/${file} has changed`);
      latest = latest.then(restart);
    }, SETTLE_MS);
  }),
);

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"])
  process.on(signal, () => {
    clearTimeout(timer);
    for (const watcher of watchers) watcher.close();
    latest = latest.then(stopServer).then(removeScratch);
  });
