import { and, desc, eq, gte, isNull, type SQL, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import { isAnyOf } from "@/db/bulk";
import type { Reader } from "@/db/database";
import { agents, events, spend, type WorkspaceRow, workspaces } from "@/db/schema";
import type { ModelUsage } from "@/db/types";
import { batched } from "@/lib/util/batched";
import type { EventType } from "./log/append";

export type WorkspaceUsage = ModelUsage & { workspace: string; model: string };

/** Every workspace that has settings. */
export const allWorkspaces = batched(async (db: Reader, calls: null[]): Promise<WorkspaceRow[][]> => {
  const rows = await db.select().from(workspaces);
  return calls.map(() => rows);
});

function usageWhere(db: Reader, condition?: SQL): Promise<WorkspaceUsage[]> {
  const total = (column: PgColumn) => sql`sum(${column})`.mapWith(Number);
  return db
    .select({
      workspace: agents.workspace,
      model: spend.model,
      basis: spend.basis,
      inputTokens: total(spend.inputTokens),
      outputTokens: total(spend.outputTokens),
      cacheReadTokens: total(spend.cacheReadTokens),
      cacheWriteTokens: total(spend.cacheWriteTokens),
      costUsd: total(spend.costUsd),
    })
    .from(spend)
    .innerJoin(agents, eq(agents.id, spend.agentId))
    .where(condition)
    .groupBy(agents.workspace, spend.model, spend.basis);
}

export function storedUsageOfAll(db: Reader): Promise<WorkspaceUsage[]> {
  return usageWhere(db);
}

/** What is stored of a workspace's usage since a time, by model. */
export const storedUsageOf = batched(async (db: Reader, calls: { workspace: string; since: Date }[]) => {
  const bySince = new Map<number, WorkspaceUsage[]>();
  const names = calls.map(({ workspace }) => workspace);
  for (const { since } of calls)
    if (!bySince.has(+since))
      bySince.set(+since, await usageWhere(db, and(gte(spend.at, since), isAnyOf(agents.workspace, names))));
  return calls.map(({ workspace, since }) =>
    (bySince.get(+since) ?? []).filter((row) => row.workspace === workspace),
  );
});

interface Announcement {
  type: EventType;
  /** Null for an event about a workspace. */
  agentId: string | null;
  /** The event's `data.key`. */
  key: string;
  since?: Date;
}

/** When the log last said this. It is what keeps a restart, or another replica, from saying it again. */
export async function lastAnnounced(
  db: Reader,
  { type, agentId, key, since }: Announcement,
): Promise<Date | null> {
  const [last] = await db
    .select({ at: events.at })
    .from(events)
    .where(
      and(
        agentId ? eq(events.agentId, agentId) : isNull(events.agentId),
        since && gte(events.at, since),
        eq(events.type, type),
        eq(sql`${events.data} ->> 'key'`, key),
      ),
    )
    .orderBy(desc(events.seq))
    .limit(1);
  return last?.at ?? null;
}
