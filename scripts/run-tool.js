// Runs one of the project's TypeScript tools, such as the benchmark, against the production build.
import path from "node:path";
import { ensureBuilt } from "./setup/build.js";
import { root, run } from "./setup/run.js";

const [entry = "", ...args] = process.argv.slice(2);
await ensureBuilt();
const { build } = await import("esbuild");
// Two levels down, as the test support that it bundles expects to be.
const outfile = path.join(root, "node_modules", ".cache", `${entry.replace(/\W/g, "-")}.mjs`);
await build({
  absWorkingDir: root,
  entryPoints: [entry],
  outfile,
  bundle: true,
  packages: "external",
  platform: "node",
  format: "esm",
  logLevel: "warning",
});
run(process.execPath, [outfile, ...args]);
