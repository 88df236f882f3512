// Installs Curfew outside the checkout, in each way that a user can, and kills an agent from its dashboard.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { ensureBuilt } from "./setup/build.js";
import { root, stage } from "./setup/run.js";
import { ensureSystemPackages, findChromium } from "./setup/system-packages.js";

await ensureBuilt();
await ensureSystemPackages();
const { chromium } = await import("@playwright/test");
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "curfew-install-"));

// Without what `npm run` adds, which would let the installed copy use files from the checkout.
const cleanEnv = /** @type {NodeJS.ProcessEnv} */ ({
  NODE_ENV: process.env.NODE_ENV,
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(package|lifecycle|config_local)|CURFEW_|TMUX)/.test(name),
    ),
  ),
  PATH: process.env.PATH?.split(":")
    .filter((folder) => !folder.includes("node_modules"))
    .join(":"),
});

/**
 * @param {string} cwd
 * @param {string[]} command
 */
function output(cwd, [program = "", ...args], env = cleanEnv) {
  return execFileSync(program, args, {
    cwd,
    env,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "pipe"],
  }).trim();
}

/** The working tree as one commit, so that the check covers changes that are not committed yet. */
function commitWorkingTree() {
  const copy = path.join(scratch, "source");
  for (const file of output(root, [
    "git",
    "ls-files",
    "-z",
    "--cached",
    "--others",
    "--exclude-standard",
  ]).split("\0")) {
    if (file && fs.existsSync(path.join(root, file))) fs.cpSync(path.join(root, file), path.join(copy, file));
  }
  output(copy, ["git", "init"]);
  output(copy, ["git", "add", "-A"]);
  output(copy, [
    "git",
    "-c",
    "user.name=Check",
    "-c",
    "user.email=check@localhost",
    "commit",
    "--no-gpg-sign",
    "-m",
    "Check",
  ]);
  return copy;
}

/**
 * @param {import("node:stream").Readable} stdout
 * @returns {Promise<string>}
 */
function signInLinkFrom(stdout) {
  return new Promise((resolve, reject) => {
    let printed = "";
    stdout.on("data", (chunk) => {
      printed += chunk;
      const [, link] = printed.match(/(http\S+token=\w+)\n/) ?? [];
      if (link) resolve(link);
    });
    stdout.on("end", () => reject(new Error(`The server printed no sign-in link:\n${printed}`)));
  });
}

/**
 * @param {string} folder
 * @param {string[]} curfew how to run the command
 * @param {string[]} serve how to start the server
 * @param {(env: NodeJS.ProcessEnv) => void} [whileRunning]
 */
async function killFromDashboard(folder, curfew, [program = "", ...args], whileRunning) {
  const state = fs.mkdtempSync(path.join(scratch, "state-"));
  const home = path.join(state, "home");
  fs.mkdirSync(home);
  // So that the agents of whoever runs the check are not found and adopted.
  fs.writeFileSync(path.join(home, "config.yaml"), `adopt:\n  within: [${JSON.stringify(state)}]\n`);
  const env = { ...cleanEnv, CURFEW_HOME: home, TMUX_TMPDIR: state };
  const server = spawn(program, [...args, "--port", "0"], {
    cwd: folder,
    env,
    detached: true,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(server, "close");
  const browser = await chromium.launch({ executablePath: await findChromium() });
  try {
    const link = await signInLinkFrom(server.stdout);
    output(state, [...curfew, "spawn", "victim", "--", "sh", "-c", "echo $$ >pid; exec sleep 120"], env);
    const page = await browser.newPage();
    await page.goto(link);
    await page.getByRole("button", { name: "Kill victim" }).click();
    const pid = fs.readFileSync(path.join(state, "pid"), "utf8").trim();
    assert.ok(fs.existsSync(`/proc/${pid}/cwd`), "The agent is not running.");
    await page.getByRole("dialog").getByRole("button", { name: "Kill", exact: true }).click();
    await page.getByRole("dialog").getByText("Killed", { exact: true }).waitFor();
    assert.ok(!fs.existsSync(`/proc/${pid}/cwd`), "The agent is still running.");
    whileRunning?.(env);
  } finally {
    await browser.close();
    // Signals the process group that this script started, as Ctrl-C would.
    if (server.pid && server.exitCode === null) process.kill(-server.pid, "SIGINT");
    await closed;
  }
}

/**
 * @param {string} name
 * @param {string[]} what the arguments that say what to install, and how
 * @param {string} binFolder where npm then puts the command
 */
async function checkInstall(name, what, binFolder) {
  stage(`Installing from ${name}`);
  const prefix = fs.mkdtempSync(path.join(scratch, "prefix-"));
  output(prefix, [
    "npm",
    "install",
    "--prefer-offline",
    "--no-audit",
    "--no-fund",
    "--prefix",
    prefix,
    ...what,
  ]);
  const curfew = path.join(prefix, binFolder, "curfew");
  await killFromDashboard(prefix, [curfew], [curfew, "serve"]);
}

/** @param {string} source */
async function checkStart(source) {
  stage("Running npm start in a fresh clone");
  await killFromDashboard(
    source,
    [process.execPath, path.join(source, "bin", "curfew.js")],
    ["npm", "start", "--"],
    (env) =>
      assert.match(
        output(source, ["npm", "start"], env),
        /sign-in\/link\?token=/,
        "A second npm start printed no link.",
      ),
  );
  const hasTestTools = () => fs.existsSync(path.join(source, "node_modules", ".bin", "vitest"));
  assert.ok(!hasTestTools(), "npm start installed the test tools.");
  output(source, ["npm", "run", "build"]);
  assert.ok(hasTestTools(), "A later command did not install the test tools.");
  assert.equal(output(source, ["git", "status", "--short"]), "", "The installs changed the clone.");
}

try {
  const source = commitWorkingTree();
  const [{ filename }] = JSON.parse(output(root, ["npm", "pack", "--json", "--pack-destination", scratch]));
  await checkInstall("the tarball", ["--global", path.join(scratch, filename)], "bin");
  // Not global: npm's own preparation of a git package would inherit that, and race with this install for the prefix.
  await checkInstall("a git URL", [`git+file://${source}`], "node_modules/.bin");

  const isPackagesOnly = process.argv.includes("--packages-only");
  if (!isPackagesOnly) await checkStart(source);
  console.log(`install: ${isPackagesOnly ? 2 : 3} passed, 0 failed`);
} finally {
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
