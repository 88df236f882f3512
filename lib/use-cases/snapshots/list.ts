import { and, eq, gt, isNotNull, lte, or } from "drizzle-orm";
import { z } from "zod";
import { agents } from "@/db/schema";
import { KINDS } from "@/db/types";
import { authorize } from "@/lib/model/authorize";
import { DEFAULT_PRUNE_AGE } from "@/lib/model/prune";
import type { SnapshotPage, SnapshotView } from "@/lib/model/shapes/snapshots";
import type { Context } from "@/lib/runtime/runtime";
import { sumBy } from "@/lib/util/collections";
import { duration } from "@/lib/util/duration";
import { plural } from "@/lib/util/format";
import { cursor, label, pageSize, parseInput } from "@/lib/util/parse";
import { type FoundSnapshot, findSnapshots } from "./find";
import { idOf, whyKept } from "./judge";

export const snapshotListSchema = z.object({
  olderThan: duration.prefault(DEFAULT_PRUNE_AGE),
  workspace: label.optional(),
  kind: z.enum(KINDS).optional(),
  cursor,
  limit: pageSize(25).describe("How many agents' snapshots a page has. It may be empty and have a `next`."),
});

function viewSnapshot(snapshot: FoundSnapshot): SnapshotView {
  const { name, agent, takenAt, groups, copies } = snapshot;
  const stranded = sumBy(groups, ({ strandedCommits }) => strandedCommits);
  const kept = whyKept(snapshot);
  const warnings = [
    stranded > 0 && `It also holds ${plural(stranded, "commit")} that no branch or tag has.`,
    copies.length > 0 &&
      !groups.some(({ isRemote }) => isRemote) &&
      `It was not found on the agent's disk on ${agent.backend}, which may be gone or out of reach, so this may be the only copy.`,
  ];
  return {
    id: idOf(snapshot),
    ref: `refs/curfew/rescue/${name}`,
    agentId: agent.id,
    agentName: agent.name,
    workspace: agent.workspace,
    takenAt: takenAt.toISOString(),
    bytes: sumBy([...groups, ...copies], ({ bytes }) => bytes),
    places: [
      ...copies.flatMap(({ folders }) => folders),
      ...groups.map(({ directory, isRemote }) => (isRemote ? `${agent.backend}:${directory}` : directory)),
    ],
    kept,
    warnings: kept ? [] : warnings.filter((warning) => typeof warning === "string"),
  };
}

/** The preview of a prune. The agents that joined first come first. */
export async function listSnapshots(ctx: Context, input: unknown): Promise<SnapshotPage> {
  authorize(ctx, "look into agents");
  const { olderThan, workspace, kind, cursor, limit } = parseInput(snapshotListSchema, input);
  const before = new Date(ctx.runtime.clock.now().getTime() - olderThan);
  const rows = await ctx.runtime.db
    .select()
    .from(agents)
    .where(
      and(
        or(isNotNull(agents.rescue), isNotNull(agents.rescueFailure)),
        lte(agents.createdAt, before),
        workspace ? eq(agents.workspace, workspace) : undefined,
        kind && eq(agents.kind, kind),
        cursor ? gt(agents.seq, cursor) : undefined,
      ),
    )
    .orderBy(agents.seq)
    .limit(limit + 1);
  const page = rows.slice(0, limit);
  const { snapshots, unreachable } = await findSnapshots(ctx, page, { before, weighs: true });
  return {
    snapshots: snapshots.map(viewSnapshot),
    unreachable,
    next: rows.length > limit ? String(page.at(-1)?.seq) : null,
  };
}
