import type { Reader } from "@/db/database";
import type { AgentRow } from "@/db/schema";
import { isLive } from "@/lib/agents/phases";
import { driverOf, endRun, getAgent, runOf, updateAgent } from "@/lib/agents/store";
import type { Gone } from "@/lib/drivers/contract";
import { appendEvent } from "@/lib/log/append";
import { SAVED_SCREEN_LINES, storeScreen } from "@/lib/log/screens";
import { hasBegunToTerminate } from "@/lib/operations/progress";
import { holdingOperation } from "@/lib/operations/store";
import { type Runtime, systemContext, write } from "@/lib/runtime/runtime";
import { describeExit, processCount } from "@/lib/util/format";
import { bestEffort } from "@/lib/util/wait";

// An observation is old by the time it is acted on, so each of these reads the agent again.

async function isSameLiveRun(db: Reader, seen: AgentRow): Promise<boolean> {
  const agent = await getAgent(db, seen.id);
  return agent.runId === seen.runId && isLive(agent);
}

/** A death that no operation is causing. */
export async function recordExit(
  runtime: Runtime,
  agent: AgentRow,
  { exit, leftovers }: Gone,
): Promise<void> {
  const isOutsideDeath = async (db: Reader): Promise<boolean> => {
    const holder = await holdingOperation(db, agent.id);
    return (await isSameLiveRun(db, agent)) && !(holder && hasBegunToTerminate(holder.steps));
  };
  if (!(await isOutsideDeath(runtime.db))) return;
  const screen = await bestEffort(
    driverOf(runtime, agent).readScreen(runOf(agent), SAVED_SCREEN_LINES),
    1000,
  );
  const left = leftovers > 0 ? ` It left ${processCount(leftovers)} running.` : "";

  await write(runtime, async (tx) => {
    if (!(await isOutsideDeath(tx))) return;
    // An adopted pane closes with its process, so the last screen that was seen is all there is.
    const text = screen ?? runtime.vitals.screenOf(agent);
    const screenHash = text ? await storeScreen(tx, text) : null;
    await endRun(tx, agent.id, { phase: "exited", exit, screenHash, endedAt: new Date() });
    await appendEvent(tx, systemContext(runtime), {
      type: "agent.exited",
      agent,
      outcome: "exited",
      summary: `Ended without Curfew (${describeExit(exit)}).${left}`,
      data: { exit, leftovers, screenHash },
    });
  });
  await releaseRun(runtime, agent);
}

/** Removes the terminal and files of a run that is over, unless an operation is still seeing to it. */
export async function releaseRun(runtime: Runtime, seen: AgentRow): Promise<void> {
  const agent = await getAgent(runtime.db, seen.id);
  if (!agent.handle || isLive(agent) || (await holdingOperation(runtime.db, agent.id))) return;
  await driverOf(runtime, agent).release(runOf(agent));
  await write(runtime, (tx) => updateAgent(tx, agent.id, { handle: null }));
}

/** Something outside Curfew resumed a frozen agent. The fleet must not go on calling it frozen. */
export async function recordThaw(runtime: Runtime, seen: AgentRow): Promise<void> {
  const agent = await getAgent(runtime.db, seen.id);
  if (!agent.frozen || (await holdingOperation(runtime.db, agent.id))) return;
  const observation = (await driverOf(runtime, agent).observe([runOf(agent)])).get(agent.runId);
  if (observation?.state !== "alive" || observation.held) return;
  await write(runtime, async (tx) => {
    await updateAgent(tx, agent.id, { phase: "running", frozen: false });
    await appendEvent(tx, systemContext(runtime), {
      type: "agent.thawed",
      agent,
      summary: "Something outside Curfew resumed it. Its gate is still set.",
    });
  });
}
