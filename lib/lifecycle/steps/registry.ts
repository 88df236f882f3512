import type { AgentRow } from "@/db/schema";
import type { HibernationSnapshot } from "@/db/types";
import { diskDiesWithMachine, diskOf, workDirectoryOf } from "@/lib/lifecycle/runs/disk";
import { hasEnded, isKeptAfterExit, isLive } from "@/lib/model/phases";
import { endRun, updateAgent } from "@/lib/store/agents";
import type { EventType } from "@/lib/store/log/append";
import { withdrawMessages } from "@/lib/store/messages";
import { logFor } from "@/lib/store/operations";
import type { StepContext, StepResult } from "./step";

// Earlier steps have verified the processes. Each step here commits a phase together with its event.

function stopped(
  { operation, agent }: StepContext,
  type: EventType,
  detail: string,
  changes: Partial<AgentRow>,
): StepResult {
  return {
    status: "succeeded",
    detail,
    commit: async (tx) => {
      await endRun(tx, agent.id, { ...changes, lastHandle: agent.handle ?? agent.lastHandle });
      if (changes.phase === "terminated") await withdrawMessages(tx, agent.id);
      await logFor(tx, operation, agent, { type, summary: detail });
    },
  };
}

export async function markTerminated(context: StepContext): Promise<StepResult> {
  if (isKeptAfterExit(context.agent))
    return {
      status: "skipped",
      detail: "It had exited by itself, and now leaves the registry.",
      commit: async (tx) => {
        await updateAgent(tx, context.agent.id, { endedAt: new Date(), gate: null, interrupted: false });
        await withdrawMessages(tx, context.agent.id);
      },
    };
  if (hasEnded(context.agent)) return { status: "skipped", detail: "It had already left the registry." };
  const uncopied = diskDiesWithMachine(context.runtime, context.agent);
  const changes: Partial<AgentRow> = { phase: "terminated", endedAt: new Date(), gate: null, uncopied };
  return stopped(context, "agent.terminated", "Terminated, and removed from the registry.", changes);
}

export async function markHibernated(context: StepContext): Promise<StepResult> {
  if (hasEnded(context.agent))
    return { status: "skipped", detail: "It exited by itself first. It stays on the fleet." };
  const { runtime, operation, agent, abort } = context;
  const work = await diskOf(runtime, agent).checkWork(abort);
  const snapshot: HibernationSnapshot = {
    at: new Date().toISOString(),
    directory: workDirectoryOf(agent),
    branch: work.state === "repository" ? work.branch : null,
    conversationId: agent.conversation?.id ?? null,
    openTasks: agent.openTasks,
    handoffHash: operation.receipt.handoff?.hash ?? null,
    wasMidTurn: operation.receipt.wasMidTurn ?? false,
  };
  const changes: Partial<AgentRow> = {
    phase: "hibernated",
    snapshot,
    hibernatedInBatchId: operation.batchId,
  };
  return stopped(
    context,
    "agent.hibernated",
    "Hibernated, with a snapshot of what it was. Wake brings it back.",
    changes,
  );
}

export async function markStopped(context: StepContext): Promise<StepResult> {
  if (isKeptAfterExit(context.agent))
    return { status: "skipped", detail: "It exited by itself first. Unpause starts it again." };
  if (!isLive(context.agent))
    return { status: "skipped", detail: "It was not running, so it was only marked as paused." };
  return stopped(context, "agent.paused", "Paused by stopping it. Unpause starts it again.", {
    phase: "paused",
  });
}

export async function markWoken({ operation, agent }: StepContext): Promise<StepResult> {
  return {
    status: "succeeded",
    detail: "It is running.",
    commit: (tx) => logFor(tx, operation, agent, { type: "agent.woken", summary: "Woken, in a new run." }),
  };
}

export async function markUnpaused({ operation, agent }: StepContext): Promise<StepResult> {
  return {
    status: "succeeded",
    detail: "It is no longer paused.",
    commit: async (tx) => {
      await updateAgent(tx, agent.id, { gate: null });
      await logFor(tx, operation, agent, {
        type: "agent.unpaused",
        summary: "Unpaused.",
      });
    },
  };
}
