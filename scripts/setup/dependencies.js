import fs from "node:fs";
import path from "node:path";
import { fail, root, run, stage } from "./run.js";

/** @param {string} file */
function readJson(file) {
  return fs.existsSync(path.join(root, file))
    ? JSON.parse(fs.readFileSync(path.join(root, file), "utf8"))
    : null;
}

function isInstalled() {
  /** @type {Record<string, { version: string, optional?: boolean }>} */
  const locked = readJson("package-lock.json").packages;
  return Object.entries(locked).every(
    ([folder, { version, optional }]) =>
      folder === "" || optional || readJson(`${folder}/package.json`)?.version === version,
  );
}

export function ensureDependencies() {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if (major < 20 || (major === 20 && minor < 11))
    fail(`Curfew needs Node 20.11 or later, and this is ${process.version}.`);
  if (isInstalled()) return;
  stage("Installing dependencies");
  // Under `npm install -g` these settings are inherited, and would send the build tools elsewhere.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^npm_config_(global|prefix|location|dry_run)$/i.test(name),
  );
  const env = /** @type {NodeJS.ProcessEnv} */ (Object.fromEntries(inherited));
  run("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"], { env, quiet: true });
}
