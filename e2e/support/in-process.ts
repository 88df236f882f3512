import { loadConfig } from "@/lib/config/config";
import { resolveHome } from "@/lib/config/home";
import { shareRuntime } from "@/lib/runtime/runtime";
import { claimHome } from "@/lib/server/claim-home";
import { listen } from "@/lib/server/http";
import { withRest } from "@/lib/server/rest";
import { startRuntime } from "@/lib/server/start";
import { setUpLocalAdmin } from "@/lib/use-cases/auth/local-admin";
import { testClock } from "./clock";
import type { Curfew } from "./curfew";
import { ROOT } from "./sandbox";

/** In place, so that child processes and `os.homedir` see it too. Returns the one that it replaced. */
function replaceEnvironment(next: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const previous = { ...process.env };
  for (const name of Object.keys(previous)) delete process.env[name];
  Object.assign(process.env, next);
  return previous;
}

let running: Curfew | null = null;

/**
 * Runs the runtime and REST from source in the test's own process, with no dashboard. It listens on loopback, because
 * agents and the command line call it. It takes over the process's environment, so only one can run at a time.
 * A server that this home already has is stopped first.
 */
export async function startInProcess<Server extends Curfew>(curfew: Server): Promise<Server> {
  await curfew.stop();
  if (running) throw new Error(`Stop the server of ${running.root} before another starts in this process.`);
  running = curfew;
  const ownEnvironment = replaceEnvironment(curfew.env);
  const undo: (() => unknown)[] = [];
  curfew.stopHosted = async () => {
    curfew.stopHosted = null;
    try {
      for (const step of undo.reverse()) await step();
    } finally {
      replaceEnvironment(ownEnvironment);
      running = null;
    }
  };

  const home = resolveHome();
  const config = loadConfig(home);
  const lock = claimHome(home);
  undo.push(() => lock.unlock());
  const listener = await listen("127.0.0.1", curfew.port, config.url);
  const { localUrl } = listener;
  const { runtime, stop } = await startRuntime({
    ...{ home, config, localUrl, clock: testClock },
    ...{ packageRoot: ROOT, isOnAllAddresses: false },
  });
  undo.push(stop, listener.close);
  shareRuntime(runtime);
  await setUpLocalAdmin(runtime);
  listener.serve(
    withRest(async (_, response) => void response.writeHead(501).end("No dashboard runs here.")),
  );
  return curfew.readClientFile();
}
