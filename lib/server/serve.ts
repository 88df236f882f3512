import fs from "node:fs";
import path from "node:path";
import v8 from "node:v8";
import { loadConfig } from "@/lib/config/config";
import { resolveHome } from "@/lib/config/home";
import { shareRuntime } from "@/lib/runtime/runtime";
import { setUpLocalAdmin } from "@/lib/use-cases/auth/local-admin";
import { createSignInLink } from "@/lib/use-cases/auth/sign-in";
import { endDemo, startDemo } from "@/lib/use-cases/demo/fleet";
import { CurfewError } from "@/lib/util/errors";
import { claimHome } from "./claim-home";
import { IS_DEVELOPMENT } from "./development";
import { isWildcard } from "./guard";
import { type Handler, listen } from "./http";
import { withRest } from "./rest";
import { startRuntime } from "./start";

export interface ServeOptions {
  host: string;
  port: number;
  demo: boolean;
  packageRoot: string;
  onStage(text: string): void;
}

export interface RunningServer {
  url: string;
  newSignInLink(): Promise<string>;
  /** Ends the demo's agents, and leaves every other agent running. */
  stop(): Promise<void>;
}

function checkPreconditions(packageRoot: string): void {
  if (process.platform === "win32") {
    throw new CurfewError(
      "FAILED_PRECONDITION",
      "Curfew cannot supervise processes on Windows.",
      "Run it in WSL.",
    );
  }
  if (!["auto", "portable"].includes(process.env.CURFEW_CONTAINMENT || "auto")) {
    throw new CurfewError(
      "INVALID_ARGUMENT",
      `CURFEW_CONTAINMENT is "${process.env.CURFEW_CONTAINMENT}".`,
      "Set it to auto or portable.",
    );
  }
  if (!IS_DEVELOPMENT && !fs.existsSync(path.join(packageRoot, ".next", "BUILD_ID"))) {
    throw new CurfewError(
      "FAILED_PRECONDITION",
      "The dashboard has not been built.",
      `Run \`npm run build\` in ${packageRoot}.`,
    );
  }
}

async function loadDashboard(packageRoot: string, localUrl: string): Promise<Handler> {
  Object.assign(process.env, {
    NODE_ENV: IS_DEVELOPMENT ? "development" : "production",
    NEXT_TELEMETRY_DISABLED: "1",
  });
  const { default: next } = await import("next");
  const { hostname, port } = new URL(localUrl);
  const app = next({ dir: packageRoot, hostname, port: Number(port), quiet: true, dev: IS_DEVELOPMENT });
  // Next.js announces its config file even when quiet, which would spoil `serve --json`.
  const { log } = console;
  console.log = () => {};
  await app.prepare().finally(() => Object.assign(console, { log }));
  return app.getRequestHandler();
}

export async function serve({
  host,
  port,
  demo,
  packageRoot,
  onStage,
}: ServeOptions): Promise<RunningServer> {
  checkPreconditions(packageRoot);
  // Optimising the database's WebAssembly costs much memory, and Curfew's queries are too small to gain.
  v8.setFlagsFromString("--liftoff-only");
  // Otherwise the heap grows to several times what is live before it is collected.
  v8.setFlagsFromString("--heap-growing-percent=20");
  const home = resolveHome();
  const config = loadConfig(home);
  const lock = claimHome(home);
  const listener = await listen(host, port, config.url, [
    config.replica.url,
    ...Object.values(config.backends).map(({ url }) => url as string | undefined),
  ]);
  const { localUrl } = listener;

  const onFirstStart = (): void => onStage("Creating the database (first start only)");
  const started = await startRuntime({
    home,
    config,
    packageRoot,
    localUrl,
    isOnAllAddresses: isWildcard(host),
    onFirstStart,
  });
  const { runtime } = started;
  shareRuntime(runtime);
  const admin = await setUpLocalAdmin(runtime);

  // A server that was killed could not end its demo. With replicas, the demo may belong to another one.
  const ownsDemo = demo || !runtime.replicas.machine;
  if (ownsDemo) await endDemo(runtime);
  if (demo) {
    onStage("Starting the demo fleet");
    await startDemo(admin);
  }
  // One stray error must not leave the whole fleet unsupervised. Unhandled rejections come here too.
  process.on("uncaughtException", (err) => runtime.logger.error({ err }, "an error was not handled"));
  // A server that only the command line and REST use never loads Next.js.
  let dashboard: Promise<Handler> | undefined;
  listener.serve(
    withRest(async (request, response) => {
      dashboard ??= loadDashboard(packageRoot, localUrl);
      await (await dashboard)(request, response);
    }),
  );

  async function stop(): Promise<void> {
    listener.close();
    if (ownsDemo) await endDemo(runtime);
    await started.stop();
    lock.unlock();
  }

  return { url: runtime.publicUrl, newSignInLink: async () => (await createSignInLink(admin)).url, stop };
}
