import fs from "node:fs";
import path from "node:path";
import { withoutDevDependencies } from "./lockfile.js";
import { fail, root, run, stage } from "./run.js";

/** Neither the build nor the server uses these. */
const TEST_TOOLS = [
  "@biomejs/biome",
  "@modelcontextprotocol/client",
  "@playwright/test",
  "@types/dockerode",
  "@types/pg",
  "@types/tar-stream",
  "ajv",
  "axe-core",
  "drizzle-kit",
  "fast-check",
  "oidc-provider",
  "vitest",
];

/** @param {string} file */
function readJson(file) {
  return fs.existsSync(path.join(root, file))
    ? JSON.parse(fs.readFileSync(path.join(root, file), "utf8"))
    : null;
}

/** @param {import("./lockfile.js").LockedPackages} packages */
function isInstalled(packages) {
  return Object.entries(packages).every(
    ([folder, { version, optional }]) =>
      folder === "" || optional || readJson(`${folder}/package.json`)?.version === version,
  );
}

/** @param {string[]} args */
function npm(...args) {
  // Under `npm install -g` these settings are inherited, and would send the build tools elsewhere.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^npm_config_(global|prefix|location|dry_run)$/i.test(name),
  );
  const env = /** @type {NodeJS.ProcessEnv} */ (Object.fromEntries(inherited));
  run("npm", [...args, "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"], { env, quiet: true });
}

/**
 * npm can omit all development dependencies or none, and the build needs some. So it is given a smaller project, with
 * the same locked versions, whose packages are then moved here.
 * @param {import("./lockfile.js").LockedPackages} packages
 */
function installOnly(packages) {
  const staging = path.join(root, ".installing");
  fs.rmSync(staging, { recursive: true, force: true });
  fs.mkdirSync(staging);
  const manifest = { ...readJson("package.json"), devDependencies: packages[""]?.devDependencies };
  fs.writeFileSync(path.join(staging, "package.json"), JSON.stringify(manifest));
  const lock = { ...readJson("package-lock.json"), packages };
  fs.writeFileSync(path.join(staging, "package-lock.json"), JSON.stringify(lock));
  if (fs.existsSync(path.join(root, ".npmrc")))
    fs.copyFileSync(path.join(root, ".npmrc"), path.join(staging, ".npmrc"));
  npm("ci", "--prefix", staging);
  fs.rmSync(path.join(root, "node_modules"), { recursive: true, force: true });
  fs.renameSync(path.join(staging, "node_modules"), path.join(root, "node_modules"));
  fs.rmSync(staging, { recursive: true });
}

export function ensureDependencies({ withTestTools = true } = {}) {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if (major < 20 || (major === 20 && minor < 11))
    fail(`Curfew needs Node 20.11 or later, and this is ${process.version}.`);
  const all = readJson("package-lock.json").packages;
  const toStart = withoutDevDependencies(all, TEST_TOOLS);
  if (isInstalled(withTestTools ? all : toStart)) return;
  stage("Installing dependencies");
  if (!withTestTools) installOnly(toStart);
  // `npm ci` would first delete the packages, which a running server still loads.
  else if (isInstalled(toStart)) npm("install", "--no-save");
  else npm("ci");
}
