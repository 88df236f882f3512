#!/usr/bin/env node
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const packageRoot = fileURLToPath(new URL("..", import.meta.url));
const entry = new URL("../dist/cli.js", import.meta.url);

if (!existsSync(entry)) {
  console.error(`curfew: It has not been built yet.\nRun \`npm run build\` in ${packageRoot}`);
  process.exit(1);
}
const { main } = await import(entry.href);
await main(process.argv.slice(2), packageRoot);
