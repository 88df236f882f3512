import { setTimeout as sleep } from "node:timers/promises";
import type { AgentRow } from "@/db/schema";
import { describeUnrescuedFiles, inSnapshotQueue } from "@/lib/backends/git/disk";
import { checkWork } from "@/lib/backends/git/work";
import { diskDiesWithMachine, diskOf } from "@/lib/lifecycle/runs/disk";
import { otherWorkOf } from "@/lib/lifecycle/runs/other-work";
import {
  afterFailure,
  afterSnapshot,
  describeFailure,
  describeSnapshot,
  refsOf,
} from "@/lib/lifecycle/runs/snapshots/record";
import { takeSnapshot } from "@/lib/lifecycle/runs/snapshots/take";
import { type Runtime, systemContext } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { getAgent, updateAgent } from "@/lib/store/agents";
import { appendEvent, type EventType } from "@/lib/store/log/append";

const ATTEMPTS = 3;
const RETRY_MS = 1000;
const BACKEND_RETRY_MS = 10_000;

interface Result {
  changes: Partial<AgentRow>;
  event?: { type: EventType; summary: string; data?: object };
}

async function snapshotIfNeeded(runtime: Runtime, agent: AgentRow, abort: AbortSignal): Promise<Result> {
  const disk = diskOf(runtime, agent);
  const isAtRisk = diskDiesWithMachine(runtime, agent);
  // What it left running may write more.
  const mayChange = isAtRisk && agent.survivors > 0;
  const work = await disk.checkWork(abort);
  const isCleanElsewhere =
    (await otherWorkOf(runtime, agent, (directory) => checkWork(directory, abort))).length === 0;
  if (work.state === "no-repository" && isCleanElsewhere)
    return {
      changes: { uncopied: mayChange || (isAtRisk && Boolean(await describeUnrescuedFiles(disk, abort))) },
    };
  // A repository that is too slow for the check gets more time in the snapshot.
  const isClean = work.state === "repository" && work.fileCount === 0 && isCleanElsewhere;
  // With an earlier snapshot, a new one is taken even if clean, or the old one would look current.
  if (isClean && !isAtRisk && !agent.rescue) return { changes: { rescueFailure: null } };
  const snapshot = await takeSnapshot(runtime, agent, `${agent.id}/${agent.runId}`, abort);
  if (!snapshot) return { changes: {} };
  const { ref, repository } = snapshot;
  const { leftOut, notes } = describeSnapshot(snapshot);
  const summary = [`Took a rescue snapshot, ${ref}.`, leftOut, ...notes].filter(Boolean).join(" ");
  return {
    changes: { ...afterSnapshot(snapshot), uncopied: mayChange || (isAtRisk && Boolean(leftOut)) },
    event: {
      type: "rescue.taken",
      summary,
      data: { rescueRef: ref, repository, rescueRefs: refsOf(snapshot) },
    },
  };
}

/** Waits for an unreachable backend, and retries any other failure a few times. */
async function snapshotWithRetries(runtime: Runtime, agent: AgentRow, abort: AbortSignal): Promise<Result> {
  for (let failures = 0; ; ) {
    try {
      return await inSnapshotQueue(diskOf(runtime, agent), "crash", () =>
        snapshotIfNeeded(runtime, agent, abort),
      );
    } catch (error) {
      abort.throwIfAborted();
      const isWaiting =
        !runtime.backends.driver(agent.backend).isLocal &&
        (await runtime.backends.health(agent.backend)).status !== "ok";
      if (!isWaiting && ++failures === ATTEMPTS)
        return {
          changes: afterFailure(error),
          event: { type: "rescue.failed", summary: describeFailure(error) },
        };
      await sleep(isWaiting ? BACKEND_RETRY_MS : RETRY_MS, undefined, { signal: abort });
    }
  }
}

/**
 * Saves what an agent left when it ended by itself, since whoever works in the directory next may overwrite it. The job
 * is stored with the exit as `pendingRescue`, so it survives a restart.
 */
export async function takeCrashSnapshot(
  runtime: Runtime,
  agentId: string,
  abort: AbortSignal,
): Promise<void> {
  const agent = await getAgent(runtime.db, agentId);
  if (!agent.pendingRescue) return;
  const { changes, event } = await snapshotWithRetries(
    runtime,
    { ...agent, handle: agent.pendingRescue.handle },
    abort,
  );
  await write(runtime, async (tx) => {
    const current = await getAgent(tx, agentId);
    // A kill may have taken a later snapshot meanwhile.
    if (!current.pendingRescue || current.runId !== agent.runId) return;
    await updateAgent(tx, agentId, { ...changes, pendingRescue: null });
    if (event) await appendEvent(tx, systemContext(runtime), { ...event, agent });
  });
}
