#!/usr/bin/env node
// CommonJS, like the file that it loads: starting Node's loader of ES modules would slow every command.
const { existsSync } = require("node:fs");
const { dirname, join } = require("node:path");

const packageRoot = join(dirname(__dirname), "/");
const entry = join(packageRoot, "dist", "cli.cjs");

if (!existsSync(entry)) {
  console.error(`curfew: It has not been built yet.\nRun \`npm run build\` in ${packageRoot}`);
  process.exit(1);
}
require(entry).main(process.argv.slice(2), packageRoot);
