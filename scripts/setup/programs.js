// Bundles the command line, and the server around the dashboard.
import fs from "node:fs";
import path from "node:path";
import { root, stage } from "./run.js";

/** Every start loads these. As a thousand separate files, they would take most of its time. */
const BUNDLED = [
  "@hono/node-server",
  "better-auth",
  "commander",
  "drizzle-orm",
  "hono",
  "prom-client",
  "rate-limiter-flexible",
  "yaml",
  "zod",
  "zod-openapi",
];

/** For CommonJS packages inside a module. */
const REQUIRE = {
  js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
};

/** @type {import("esbuild").BuildOptions} */
const COMMON = { absWorkingDir: root, bundle: true, platform: "node", target: "node20", logLevel: "warning" };

/**
 * Leaves out whatever is loaded with `import()`, and adds the project's own such files to `entryPoints`.
 * @param {Record<string, string>} entryPoints
 * @returns {import("esbuild").Plugin}
 */
function loadingLater(entryPoints) {
  return {
    name: "loading later",
    setup: (build) =>
      build.onResolve({ filter: /./ }, ({ kind, path: wanted, resolveDir }) => {
        if (kind !== "dynamic-import") return null;
        if (!/^(@\/|\.)/.test(wanted)) return { external: true };
        const file = wanted.startsWith("@/")
          ? path.join(root, wanted.slice(2))
          : path.join(resolveDir, wanted);
        const name = path.basename(file);
        if (entryPoints[name] && entryPoints[name] !== `${file}.ts`)
          throw new Error(`Two files that the command line loads later are called ${name}.`);
        entryPoints[name] = `${file}.ts`;
        return { path: `./${name}.js`, external: true };
      }),
  };
}

export async function buildPrograms() {
  stage("Building the command line");
  const { build } = await import("esbuild");
  const { dependencies } = JSON.parse(fs.readFileSync(path.join(root, "package.json"), "utf8"));
  for (const entry of fs.readdirSync(path.join(root, "dist")))
    if (!entry.startsWith("empty-database")) fs.rmSync(path.join(root, "dist", entry), { recursive: true });
  const external = Object.keys(dependencies).filter((name) => !BUNDLED.includes(name));
  const cli = { ...COMMON, entryPoints: ["lib/cli/main.ts"] };
  const modules = { ...COMMON, banner: REQUIRE };

  // One small file is all that a quick command loads.
  const entryPoints = { "demo-agent": "lib/use-cases/demo/agent.ts" };
  await build({
    ...cli,
    format: "cjs",
    outfile: "dist/cli.cjs",
    plugins: [loadingLater(entryPoints)],
  });
  await build({ ...modules, format: "esm", entryPoints, outdir: "dist", splitting: true, external });

  // What is copied to a host over SSH: single files, without the commands that need a server's packages.
  const forHost = {
    minify: true,
    external: [
      "@/lib/server/*",
      "@/lib/cli/offline",
      "@/lib/store/*",
      "@/lib/use-cases/backup/*",
      "@/lib/config/config",
      "open",
      "libsql",
    ],
  };
  await build({ ...cli, ...forHost, format: "cjs", outfile: "dist/host/cli.cjs" });
  await build({
    ...modules,
    ...forHost,
    format: "esm",
    entryPoints: ["lib/backends/drivers/ssh/helper.ts"],
    outfile: "dist/host/helper.js",
  });
}
