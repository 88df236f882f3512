#!/usr/bin/env node
// CommonJS, like the file that it loads: starting Node's loader of ES modules would slow every command.
const { existsSync } = require("node:fs");
const { dirname, join } = require("node:path");

const packageRoot = join(dirname(__dirname), "/");
const entry = join(packageRoot, "dist", "cli.cjs");
// What 0.1.0 built. After a `git pull`, its server and its agents need it until the next build.
const firstEntry = join(packageRoot, "dist", "cli.js");
const run = ({ main }) => main(process.argv.slice(2), packageRoot);

if (existsSync(entry)) run(require(entry));
else if (existsSync(firstEntry)) import(require("node:url").pathToFileURL(firstEntry).href).then(run);
else {
  console.error(`curfew: It has not been built yet.\nRun \`npm run build\` in ${packageRoot}`);
  process.exit(1);
}
