import type { AgentRow } from "@/db/schema";
import { compareWithSnapshot, putFilesBack, unknownDrift } from "@/lib/lifecycle/runs/snapshots/drift";
import { requireSnapshot } from "@/lib/lifecycle/runs/snapshots/snapshot";
import { authorize } from "@/lib/model/authorize";
import { describeRestored } from "@/lib/model/drift-wording";
import { isLive } from "@/lib/model/phases";
import type { DriftView, RestoredView } from "@/lib/model/shapes/snapshots";
import type { Context } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { getAgent } from "@/lib/store/agents";
import { appendEvent } from "@/lib/store/log/append";
import { CurfewError } from "@/lib/util/errors";
import { parseInput, reasonSchema } from "@/lib/util/parse";

/** Null where there is no snapshot, or a newer one is being taken. */
export async function driftOf(ctx: Context, agent: AgentRow): Promise<DriftView | null> {
  if (!agent.rescue || agent.rescue.pruned || agent.pendingRescue) return null;
  return compareWithSnapshot.for(ctx, agent).catch(unknownDrift);
}

export async function showDrift(ctx: Context, agentId: string): Promise<{ drift: DriftView | null }> {
  authorize(ctx, "look into agents");
  return { drift: await driftOf(ctx, await getAgent(ctx.runtime.db, agentId)) };
}

export async function restoreAndRecord(
  ctx: Context,
  agent: AgentRow,
  reason: string | null,
): Promise<RestoredView> {
  const { ref } = requireSnapshot(agent);
  const restored = await putFilesBack.for(ctx, agent);
  await write(ctx.runtime, (tx) =>
    appendEvent(tx, ctx, {
      type: "rescue.restored",
      reason,
      agent,
      summary: describeRestored(restored),
      data: { rescueRef: ref, ...restored },
    }),
  );
  return restored;
}

/** Puts the snapshot's files back where they are missing. It overwrites and deletes nothing. */
export async function restoreFiles(
  ctx: Context,
  agentId: string,
  input: unknown,
): Promise<{ restored: RestoredView }> {
  authorize(ctx, "rescue work");
  const { reason } = parseInput(reasonSchema, input);
  const agent = await getAgent(ctx.runtime.db, agentId);
  if (isLive(agent))
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `${agent.name} is ${agent.phase}, so its snapshot is from an earlier stop.`,
      "Stop it first, or take that work with `curfew rescue --branch`.",
    );
  if (agent.pendingRescue)
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `The rescue snapshot of ${agent.name} is still being taken.`,
      "Try again once `curfew rescue` shows it.",
    );
  return { restored: await restoreAndRecord(ctx, agent, reason) };
}
