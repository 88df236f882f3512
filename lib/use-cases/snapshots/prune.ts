import { z } from "zod";
import { isAnyOf } from "@/db/bulk";
import { agents } from "@/db/schema";
import { removeCopyOf } from "@/lib/lifecycle/runs/snapshots/copies";
import { type RefGroup, removeRefs } from "@/lib/lifecycle/runs/snapshots/refs";
import { isCopyOf } from "@/lib/lifecycle/runs/snapshots/repositories";
import { authorize } from "@/lib/model/authorize";
import type { Pruned } from "@/lib/model/shapes/snapshots";
import type { Context } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { getAgent } from "@/lib/store/agents";
import { appendEvent, searchKeysFor } from "@/lib/store/log/append";
import { holdingOperation } from "@/lib/store/operations";
import { markPruned } from "@/lib/store/snapshots";
import { keyBy, unique } from "@/lib/util/collections";
import { messageOf } from "@/lib/util/errors";
import { plural } from "@/lib/util/format";
import { parseInput, reasonText } from "@/lib/util/parse";
import { type FoundSnapshot, findSnapshots } from "./find";
import { idOf, whyAgentNeedsIt, whyKept } from "./judge";

export const pruneSchema = z.strictObject({
  ids: z
    .array(z.string().regex(/^ag_\w{1,32}\/\w{1,40}@\w{12}$/, "must be the `id` of a listed snapshot"))
    .min(1, "must name a snapshot")
    .max(1000)
    .describe("From `GET /snapshots`. Nothing else is removed."),
  reason: reasonText,
});

const CHANGED = "It has changed since the preview, or is gone or out of reach.";
const ANY_TIME = new Date("9999-01-01");

interface Removed {
  groups: RefGroup[];
  folders: string[];
  failure: string | null;
}

/** What `curfew rescue` reads goes last, so that it is still there if another part fails. */
async function remove(ctx: Context, { name, agent, groups, copies }: FoundSnapshot): Promise<Removed> {
  const removed: Removed = { groups: [], folders: [], failure: null };
  try {
    for (const group of groups.toReversed()) {
      await removeRefs.for(ctx, agent, group);
      removed.groups.push(group);
    }
    for (const { peer, folders } of copies) {
      await (peer ? removeCopyOf.on(peer, ctx, name) : removeCopyOf.here(ctx, name));
      removed.folders.push(...folders);
    }
  } catch (error) {
    removed.failure = `It could not be removed (${messageOf(error).replace(/\.$/, "")}).`;
  }
  return removed;
}

/** Returns why it is still there, or null. */
async function pruneOne(
  ctx: Context,
  snapshot: FoundSnapshot,
  reason: string | null,
): Promise<string | null> {
  const { runtime } = ctx;
  const { agent, name, record } = snapshot;
  // It may have been woken while the others were removed.
  const isBusy = Boolean(await holdingOperation(runtime.db, agent.id));
  const obstacle = whyKept(snapshot) ?? whyAgentNeedsIt(await getAgent(runtime.db, agent.id), isBusy);
  if (obstacle) return obstacle;

  const { groups, folders, failure } = await remove(ctx, snapshot);
  if (groups.length + folders.length === 0) return failure;
  const ref = `refs/curfew/rescue/${name}`;
  // A copy on a replica that is down was not found, and is still the snapshot.
  const isGone = !failure && (folders.length > 0 || !isCopyOf(agent, record?.repository ?? null));
  await write(runtime, async (tx) => {
    const pruned = { at: runtime.clock.now().toISOString(), by: ctx.actor.name };
    if (isGone) await markPruned(tx, agent.id, record?.ref ?? ref, pruned);
    await appendEvent(tx, ctx, {
      type: "rescue.pruned",
      agent,
      reason,
      summary: `Removed ${isGone ? "" : "part of "}its rescue snapshot ${ref}. ${failure ?? ""}`.trim(),
      data: {
        refs: groups.flatMap(({ directory, refs }) => refs.map((one) => ({ repository: directory, ...one }))),
        copies: folders,
      },
    });
  });
  return failure;
}

/** Removes the snapshots that are named, if each is still just as its preview showed it. */
export async function pruneSnapshots(ctx: Context, input: unknown): Promise<Pruned> {
  authorize(ctx, "prune snapshots");
  const { ids: given, reason } = parseInput(pruneSchema, input);
  const ids = unique(given);
  const owners = await ctx.runtime.db
    .select()
    .from(agents)
    .where(isAnyOf(agents.id, unique(ids.map((id) => id.slice(0, id.indexOf("/"))))));
  // Git and the database share no transaction, so this is on record before anything goes.
  await write(ctx.runtime, (tx) =>
    appendEvent(tx, ctx, {
      type: "prune.requested",
      agent: owners.length === 1 ? owners[0] : undefined,
      reason,
      summary: `Asked to remove ${plural(ids.length, "rescue snapshot")}.`,
      data: { ids, ...searchKeysFor(owners) },
    }),
  );
  const { snapshots } = await findSnapshots(ctx, owners, { before: ANY_TIME, weighs: false });
  const byId = keyBy(snapshots, idOf);
  const result: Pruned = { pruned: [], kept: [] };
  for (const id of ids) {
    const snapshot = byId.get(id);
    const why = snapshot ? await pruneOne(ctx, snapshot, reason) : CHANGED;
    if (why) result.kept.push({ id, reason: why });
    else result.pruned.push(id);
  }
  return result;
}
