import { z } from "zod";
import type { AgentRow } from "@/db/schema";
import { describePruned, notesOn } from "@/lib/lifecycle/runs/snapshots/record";
import { branchOf, diffOf, onReplicaWithSnapshot, patchOf } from "@/lib/lifecycle/runs/snapshots/snapshot";
import { authorize } from "@/lib/model/authorize";
import type { RescueView } from "@/lib/model/shapes/inspection";
import type { Context } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { getAgent } from "@/lib/store/agents";
import { appendEvent } from "@/lib/store/log/append";
import { loadText } from "@/lib/store/log/texts";
import { messageOf } from "@/lib/util/errors";
import { listSome } from "@/lib/util/format";
import { parseInput, plainText, reasonText } from "@/lib/util/parse";
import { viewOneAgent } from "./view";

/** Says "Everything was committed" only if the snapshot is the latest, is complete and is empty. */
function notesFor({ rescue, pendingRescue, rescueFailure }: AgentRow, isEmpty: boolean): string[] {
  const state = pendingRescue ? ["Its rescue snapshot is being taken."] : [];
  const isOutdated = Boolean(pendingRescue || rescueFailure);
  if (!rescue) return isOutdated ? state : ["There is no rescue snapshot."];
  if (rescue.pruned) return [...state, describePruned(rescue.pruned)];
  const parts = notesOn(rescue);
  if (isOutdated) return [...state, "The snapshot shown here is from an earlier stop.", ...parts];
  if (!isEmpty || parts.length > 0 || rescue.leftOutCount) return parts;
  return [rescue.leftOut ? "Everything was committed when it stopped." : "The snapshot holds no changes."];
}

export async function showRescue(ctx: Context, agentId: string): Promise<RescueView> {
  authorize(ctx, "look into agents");
  const { db } = ctx.runtime;
  const agent = await getAgent(db, agentId);
  const pruned = agent.rescue?.pruned ?? null;
  const rescue = pruned ? null : agent.rescue;
  const read = rescue && (await onReplicaWithSnapshot(ctx, diffOf, agent).catch(messageOf));
  const [diff, unreadable] = typeof read === "string" ? [null, read] : [read, null];
  const lost = diff?.lost?.length && `The snapshot of ${listSome(diff.lost)} is no longer in its repository.`;
  return {
    agent: await viewOneAgent(ctx.runtime, agent),
    rescueRef: rescue?.ref ?? null,
    repository: rescue?.repository ?? null,
    diff: diff && { patch: diff.patch, truncated: diff.truncated },
    pruned,
    pending: agent.pendingRescue !== null,
    trouble: [agent.rescueFailure, unreadable, lost].filter(Boolean).join(" ") || null,
    leftOut: rescue?.leftOut ?? [],
    leftOutCount: rescue?.leftOutCount ?? 0,
    nested: rescue?.nested?.map(({ path, repository, ref }) => ({ path, repository, ref })) ?? [],
    notes: notesFor(agent, diff?.patch === ""),
    screen: await loadText(db, agent.screenHash),
    handoff: await loadText(db, agent.handoffHash),
  };
}

/** The snapshot's changes as a patch that `git apply` takes, with binary files and without those that may hold secrets. */
export async function rescuePatch(ctx: Context, agentId: string): Promise<ReadableStream<Uint8Array>> {
  authorize(ctx, "look into agents");
  return onReplicaWithSnapshot(ctx, patchOf, await getAgent(ctx.runtime.db, agentId));
}

export const branchSchema = z.object({
  branch: plainText(200).min(1, "must not be empty"),
  reason: reasonText,
});

export async function rescueToBranch(
  ctx: Context,
  agentId: string,
  input: unknown,
): Promise<{ branch: string }> {
  authorize(ctx, "rescue work");
  const { branch, reason } = parseInput(branchSchema, input);
  const agent = await getAgent(ctx.runtime.db, agentId);
  await onReplicaWithSnapshot(ctx, branchOf, agent, branch);
  await write(ctx.runtime, (tx) =>
    appendEvent(tx, ctx, {
      type: "rescue.branched",
      reason,
      agent,
      summary: `Its rescue snapshot was put on branch ${branch}.`,
    }),
  );
  return { branch };
}
