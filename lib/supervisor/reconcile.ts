import type { Reader } from "@/db/database";
import type { AgentRow } from "@/db/schema";
import type { FoundName, StoredConversation } from "@/db/types";
import type { Gone } from "@/lib/backends/drivers/contract";
import { betweenKeys } from "@/lib/lifecycle/requests/ending-input";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { markExited } from "@/lib/lifecycle/runs/exit";
import { readFinalScreen } from "@/lib/lifecycle/runs/final-screen";
import { eraseUnsentMessages } from "@/lib/lifecycle/runs/unsent-text";
import { isLive } from "@/lib/model/phases";
import { hasBegunToTerminate } from "@/lib/model/progress";
import { type Runtime, systemContext } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { getAgent, updateAgent } from "@/lib/store/agents";
import { isInJournal } from "@/lib/store/journal";
import { appendEvent } from "@/lib/store/log/append";
import { storeText } from "@/lib/store/log/texts";
import { freeNameFor, renameAgent } from "@/lib/store/names";
import { holdingOperation } from "@/lib/store/operations";
import { isInterrupted, noteDeath } from "./interruption";

// An observation is old by the time it is acted on, so each of these reads the agent again.

async function isSameLiveRun(db: Reader, seen: AgentRow): Promise<boolean> {
  const agent = await getAgent(db, seen.id);
  return agent.runId === seen.runId && isLive(agent);
}

/** Records a death that no operation caused. */
export async function recordExit(runtime: Runtime, agent: AgentRow, gone: Gone): Promise<void> {
  const { exit, leftovers } = gone;
  const isOutsideDeath = async (db: Reader): Promise<boolean> => {
    const holder = await holdingOperation(db, agent.id);
    return (await isSameLiveRun(db, agent)) && !(holder && hasBegunToTerminate(holder.steps));
  };
  if (isInJournal(runtime.home, agent.runId) || !(await isOutsideDeath(runtime.db))) return;
  // The key that ended it must be in the log first.
  const screen = await betweenKeys(runtime, agent, () =>
    readFinalScreen(runtime, agent, runtime.vitals.of(agent).screen),
  );

  const isRecorded = await write(runtime, async (tx) => {
    if (!(await isOutsideDeath(tx))) return false;
    const screenHash = screen ? await storeText(tx, agent.id, screen) : null;
    const holder = await holdingOperation(tx, agent.id);
    const interrupted = !holder?.verb.endsWith("kill") && isInterrupted(runtime, agent, gone);
    await markExited(tx, runtime, agent, { exit, leftovers, screenHash, holder, interrupted });
    if (!holder) noteDeath(runtime, agent, gone);
    return true;
  });
  if (!isRecorded) return;
  runtime.supervisor.advanceSoon();
  // Even under an operation: an adopted pane's shell is the user's again, and no later step may reach it.
  await release(runtime, agent);
}

async function release(runtime: Runtime, agent: AgentRow): Promise<void> {
  await eraseUnsentMessages(runtime, agent);
  await driverOf(runtime, agent).release(runOf(agent));
  await write(runtime, (tx) => updateAgent(tx, agent.id, { handle: null }));
}

export async function recordLeftovers(runtime: Runtime, seen: AgentRow, leftovers: number): Promise<void> {
  await write(runtime, async (tx) => {
    const agent = await getAgent(tx, seen.id);
    if (!isLive(agent) && agent.survivors > 0) await updateAgent(tx, agent.id, { survivors: leftovers });
  });
}

/** Stored as soon as the CLI reports it, because it cannot be read after the agent crashes. */
export async function recordConversation(
  runtime: Runtime,
  seen: AgentRow,
  conversation: StoredConversation,
): Promise<void> {
  await write(runtime, async (tx) => {
    if (await isSameLiveRun(tx, seen)) await updateAgent(tx, seen.id, { conversation });
  });
}

/** A person has named its session or its window. */
export async function recordName(runtime: Runtime, seen: AgentRow, foundName: FoundName): Promise<void> {
  await write(runtime, async (tx) => {
    const agent = await getAgent(tx, seen.id);
    if (!agent.foundName || agent.endedAt) return;
    const name = await freeNameFor(tx, agent, foundName.name);
    await renameAgent(tx, systemContext(runtime), agent, { name, foundName });
  });
}

/** Removes the terminal and files of a run that is over, unless an operation still holds the agent. */
export async function releaseRun(runtime: Runtime, seen: AgentRow): Promise<void> {
  const agent = await getAgent(runtime.db, seen.id);
  if (!agent.handle || isLive(agent) || (await holdingOperation(runtime.db, agent.id))) return;
  await release(runtime, agent);
}

/** Something outside Curfew resumed a frozen agent. The fleet must not go on calling it frozen. */
export async function recordThaw(runtime: Runtime, seen: AgentRow): Promise<void> {
  if (isInJournal(runtime.home, seen.runId)) return;
  const agent = await getAgent(runtime.db, seen.id);
  if (!agent.frozen || (await holdingOperation(runtime.db, agent.id))) return;
  const observation = (await driverOf(runtime, agent).observe([runOf(agent)])).get(agent.runId);
  if (observation?.state !== "alive" || observation.held) return;
  await write(runtime, async (tx) => {
    await updateAgent(tx, agent.id, { phase: "running", frozen: false });
    await appendEvent(tx, systemContext(runtime), {
      type: "agent.thawed",
      agent,
      summary: "Something outside Curfew resumed it. It is still marked as paused.",
    });
  });
}
