import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { ensureBuilt } from "./setup/build.js";
import { root, stage } from "./setup/run.js";

const cli = path.join(root, "bin", "curfew.js");
const args = process.argv.slice(2);

// Use the server of this CURFEW_HOME, whichever one the shell's variables point at.
const env = { ...process.env, CURFEW_URL: "", CURFEW_TOKEN: "" };

// Asked before building, so that a running server's files are not replaced under it.
if (
  spawnSync(process.execPath, [cli, "ls", "--json"], { env, stdio: "ignore", timeout: 10_000 }).status === 0
) {
  stage("Curfew is already running");
  const browserArgs = args.filter((arg) => arg === "--no-browser");
  process.exit(
    spawnSync(process.execPath, [cli, "open", ...browserArgs], { env, stdio: "inherit" }).status ?? 1,
  );
}

await ensureBuilt({ withTestTools: false });
stage("Starting Curfew");
// In this process, so that a signal for `npm start` reaches the server itself.
const { main } = createRequire(import.meta.url)("../dist/cli.cjs");
await main(["serve", ...args], root);

const isOnPath = process.env.PATH?.split(":").some((folder) => fs.existsSync(path.join(folder, "curfew")));
if (!isOnPath && !process.exitCode && !args.includes("--json"))
  console.log(
    `For the curfew command, link it into a folder on your PATH:\n\n  ln -s "${cli}" ~/.local/bin/curfew\n`,
  );
