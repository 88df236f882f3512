// Version 0.1.0, built from this repository's history.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { build, type Plugin } from "esbuild";
import { ROOT } from "./sandbox";

const COMMIT = "08372e4";
const FOLDER = path.join(ROOT, "node_modules", ".cache", `release-${COMMIT}`);

function extract(folder: string) {
  const git = (...args: string[]) =>
    execFileSync("git", args, { cwd: ROOT, stdio: "pipe", maxBuffer: 2 ** 28 });
  try {
    git("cat-file", "-e", `${COMMIT}^{commit}`);
  } catch {
    throw new Error(
      `Version 0.1.0 is commit ${COMMIT}, which this copy's history lacks. In a shallow clone, run \`git fetch --unshallow\`.`,
    );
  }
  execFileSync("tar", ["-x", "-C", folder], { input: git("archive", COMMIT) });
}

/** In that version Next.js serves REST too. This takes its place, with the release's own route files and no pages. */
function routerSource(folder: string) {
  const routes = fs
    .readdirSync(path.join(folder, "app"), { recursive: true, encoding: "utf8" })
    .filter((file) => path.basename(file) === "route.ts")
    .map(
      (file) => `["/${path.dirname(file).replace("/[[...path]]", "/.*")}", await import("@/app/${file}")]`,
    );
  return `
    import { getRequestListener } from "@hono/node-server";
    const routes = [${routes.join()}];
    function answer({ url, method, headers, body, signal }) {
      const [, handlers] = routes.find(([pattern]) => new RegExp("^" + pattern + "$").test(new URL(url).pathname)) ?? [];
      const request = new Request(url, { method, headers, body, signal, duplex: "half" });
      return handlers?.[method]?.(request) ?? new Response(null, { status: 404 });
    }
    export default () => ({
      prepare: async () => {},
      getRequestHandler: () => getRequestListener(answer, { overrideGlobalObjects: false }),
    });`;
}

/** esbuild reads no tsconfig.json under node_modules, so `@/` is resolved here. */
function withoutDashboard(folder: string): Plugin {
  return {
    name: "without the dashboard",
    setup({ onResolve, onLoad, resolve }) {
      onResolve({ filter: /^@\// }, ({ path: wanted, kind }) =>
        resolve(`.${wanted.slice(1)}`, { resolveDir: folder, kind }),
      );
      onResolve({ filter: /^next$/ }, () => ({ path: "next", namespace: "router" }));
      onLoad({ filter: /./, namespace: "router" }, () => ({
        contents: routerSource(folder),
        resolveDir: folder,
      }));
    },
  };
}

/** Builds it once, in seconds, and returns its `curfew`. It runs on the packages that are installed now. */
export async function firstReleaseBin() {
  if (!fs.existsSync(FOLDER)) {
    fs.mkdirSync(path.dirname(FOLDER), { recursive: true });
    const staging = fs.mkdtempSync(`${FOLDER}-`);
    try {
      extract(staging);
      await build({
        absWorkingDir: staging,
        entryPoints: { cli: "lib/cli/main.ts", "demo-agent": "lib/demo/agent.ts" },
        outdir: "dist",
        bundle: true,
        splitting: true,
        packages: "external",
        platform: "node",
        format: "esm",
        plugins: [withoutDashboard(staging)],
      });
      // Its server will not start without this sign of a dashboard.
      fs.cpSync(path.join(staging, "package.json"), path.join(staging, ".next", "BUILD_ID"));
      fs.renameSync(staging, FOLDER);
    } catch (error) {
      // Another test file may have finished the same build first.
      if (!fs.existsSync(FOLDER)) throw error;
    } finally {
      fs.rmSync(staging, { recursive: true, force: true });
    }
  }
  return path.join(FOLDER, "bin", "curfew.js");
}
