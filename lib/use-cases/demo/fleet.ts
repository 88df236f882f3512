import fs from "node:fs";
import path from "node:path";
import { and, eq, isNull } from "drizzle-orm";
import { type AgentRow, agents } from "@/db/schema";
import { authorize } from "@/lib/model/authorize";
import { agentContext, type Context, type Runtime, systemContext } from "@/lib/runtime/runtime";
import { getAgent } from "@/lib/store/agents";
import { holdingOperations } from "@/lib/store/operations";
import { spawnAgent } from "@/lib/use-cases/agents/spawn";
import { startOperations } from "@/lib/use-cases/operations/start";
import { writePrivateFile } from "@/lib/util/files";
import { pollUntil } from "@/lib/util/wait";
import { DEMO_AGENTS, DEMO_REQUEST, type DemoRole } from "./demo-agents";
import { createScratchRepository } from "./scratch-repository";

const END_TIMEOUT_MS = 15_000;
const READ_TIMEOUT_MS = 5000;

function demoAgents({ db }: Runtime): Promise<AgentRow[]> {
  return db
    .select()
    .from(agents)
    .where(and(eq(agents.demo, true), isNull(agents.endedAt)));
}

/** One agent asks to kill another, as it would with its own token, so that the inbox has a request to try. */
async function askForKill(runtime: Runtime, ids: Map<string, string>): Promise<void> {
  const { from, target, reason } = DEMO_REQUEST;
  const asker = await getAgent(runtime.db, ids.get(from) ?? "");
  await startOperations(agentContext(runtime, asker, "cli"), {
    verb: "kill",
    targets: [`id:${ids.get(target)}`],
    reason,
  });
}

async function makePastStops(runtime: Runtime, roles: DemoRole[], ids: Map<string, string>): Promise<void> {
  for (const { name, stop } of roles) {
    const id = ids.get(name);
    if (!stop || !id) continue;
    // So that its receipt has a task and a spend.
    await pollUntil(() => Boolean(runtime.meters.find(id)?.task), { timeoutMs: READ_TIMEOUT_MS });
    await startOperations(systemContext(runtime), { ...stop, targets: [`id:${id}`] });
  }
}

async function spawnMissing(ctx: Context): Promise<void> {
  const { runtime } = ctx;
  const { home, packageRoot } = runtime;
  const preferred = await runtime.backends.preferred();
  // Each demo agent watches the server named here, and exits when it has gone.
  const serverPidFile = path.join(home.demo, "server.pid");
  writePrivateFile(serverPidFile, String(process.pid));
  const folder = fs.mkdtempSync(path.join(home.demo, "fleet-"));
  const ids = new Map((await demoAgents(ctx.runtime)).map(({ name, id }) => [name, id]));
  const missing = DEMO_AGENTS.filter(({ name, stop }) => (stop ? ids.size === 0 : !ids.has(name)));
  const directoryOf = (name: string): string => path.join(folder, name, "shop");
  await Promise.all(missing.map((role) => createScratchRepository(directoryOf(role.name), role)));

  for (const { name, issue, kind, backend, budget, parent, workspace = "demo" } of missing) {
    const command = [process.execPath, path.join(packageRoot, "dist", "demo-agent.js"), name, serverPidFile];
    const hasTerminal = runtime.backends.driver(backend ?? preferred).terminal !== undefined;
    if (!hasTerminal) command.push("--headless");
    const spawnInput = {
      name,
      command,
      cwd: directoryOf(name),
      issue,
      kind,
      backend,
      budget,
      workspace,
      parent: parent && ids.get(parent),
    };
    const { agent } = await spawnAgent(ctx, spawnInput, { demo: true });
    if (agent) ids.set(name, agent.id);
  }
  await askForKill(runtime, ids);
  await makePastStops(runtime, missing, ids);
}

/** Starts a dozen real processes through the ordinary drivers. Those already there are left as they are. */
export function startDemo(ctx: Context): Promise<void> {
  authorize(ctx, "start the demo");
  return ctx.runtime.supervisor.mutex.runExclusive("demo", () => spawnMissing(ctx));
}

export async function endDemo(runtime: Runtime): Promise<void> {
  const ids = (await runtime.supervisor.mutex.runExclusive("demo", () => demoAgents(runtime))).map(
    ({ id }) => id,
  );
  if (ids.length === 0) return;
  const targets = ids.map((id) => `id:${id}`);
  await startOperations(systemContext(runtime), {
    verb: "force-kill",
    targets,
    reason: "The demo ends with the server.",
  });
  await pollUntil(
    async () => {
      const holders = await holdingOperations(runtime.db);
      return !ids.some((id) => holders.has(id));
    },
    { timeoutMs: END_TIMEOUT_MS },
  );
}
