import { and, eq, isNotNull, isNull, sql } from "drizzle-orm";
import { isAnyOf } from "@/db/bulk";
import type { Reader, Transaction } from "@/db/database";
import { type AgentRow, agents, events, operations } from "@/db/schema";
import type { Receipt, RescueRef, WrittenRef } from "@/db/types";
import { getAgent, updateAgent } from "./agents";

/** What the database says of a snapshot. Whether it still exists is for git to say. */
export interface SnapshotRecord {
  agentId: string;
  ref: string;
  takenAt: Date;
  /** Null, and `written` empty, where an earlier release did not record it. */
  repository: string | null;
  written: WrittenRef[];
}

type Evidence = Partial<Pick<Receipt, "rescueRef" | "repository" | "rescueRefs">>;

/** A stop's snapshot is on its receipt, and a crash's in the log. */
export async function snapshotRecordsOf(db: Reader, agentIds: string[]): Promise<SnapshotRecord[]> {
  const stops = await db
    .select({
      agentId: operations.agentId,
      createdAt: operations.createdAt,
      endedAt: operations.endedAt,
      evidence: sql<Evidence>`${operations.receipt} - 'processes' - 'descendants'`.mapWith(
        operations.receipt,
      ),
    })
    .from(operations)
    .where(
      and(isAnyOf(operations.agentId, agentIds), sql`${operations.receipt} ->> 'rescueRef' is not null`),
    );
  const crashes = await db
    .select({ agentId: events.agentId, at: events.at, summary: events.summary, data: events.data })
    .from(events)
    .where(and(isAnyOf(events.agentId, agentIds), eq(events.type, "rescue.taken")));
  const recordOf = (agentId: string | null, takenAt: Date, evidence: Evidence): SnapshotRecord[] => {
    const { rescueRef: ref, repository = null, rescueRefs: written = [] } = evidence;
    return agentId && ref ? [{ agentId, ref, takenAt, repository, written }] : [];
  };
  return [
    ...stops.flatMap((stop) => recordOf(stop.agentId, stop.endedAt ?? stop.createdAt, stop.evidence)),
    // Earlier releases named the ref only in the summary.
    ...crashes.flatMap(({ agentId, at, summary, data }) =>
      recordOf(agentId, at, { rescueRef: summary.match(/refs\/curfew\/rescue\/\w+\/\w+/)?.[0], ...data }),
    ),
  ];
}

/** Where the latest snapshot of each agent on this machine went. */
export function snapshotRepositories(
  db: Reader,
  machine: AgentRow["machine"],
): Promise<{ backend: string; repository: string }[]> {
  return db
    .selectDistinct({ backend: agents.backend, repository: sql<string>`${agents.rescue} ->> 'repository'` })
    .from(agents)
    .where(and(isNotNull(agents.rescue), machine ? eq(agents.machine, machine) : isNull(agents.machine)));
}

/** So that neither the agent's page nor a receipt offers a snapshot that is gone. */
export async function markPruned(
  tx: Transaction,
  agentId: string,
  ref: string,
  pruned: NonNullable<RescueRef["pruned"]>,
): Promise<void> {
  const { rescue } = await getAgent(tx, agentId);
  if (rescue?.ref === ref) await updateAgent(tx, agentId, { rescue: { ...rescue, pruned } });
  await tx
    .update(operations)
    .set({ receipt: sql`${operations.receipt} || jsonb_build_object('rescuePrunedAt', ${pruned.at}::text)` })
    .where(and(eq(operations.agentId, agentId), sql`${operations.receipt} ->> 'rescueRef' = ${ref}`));
}
