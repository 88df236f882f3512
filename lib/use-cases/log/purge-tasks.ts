import { and, eq, inArray, like, or, type SQL, sql } from "drizzle-orm";
import type { Transaction } from "@/db/database";
import { agents, deliveries, operations } from "@/db/schema";
import { withoutListedTasks } from "@/lib/model/open-tasks";
import { updateAgent } from "@/lib/store/agents";
import { updateOperation } from "@/lib/store/operation-changes";

export const PURGED = "(purged)";

const LISTED = "% open task%: %";

function holdsText(list: SQL): SQL {
  return sql`not coalesce(${list}, '[]') <@ ${JSON.stringify([PURGED])}::text::jsonb`;
}

export const hasTasks = or(
  sql`${agents.task} is not null`,
  sql`${agents.askedTask} is not null`,
  sql`${agents.endedAt} is not null and ${agents.metered} -> 'conversations' <> '[]'`,
  holdsText(sql`${agents.openTasks}`),
  holdsText(sql`${agents.snapshot} -> 'openTasks'`),
);

/** A parent's operation may quote its child's block, so the whole batch is searched. */
async function purgeQuotes(tx: Transaction, owners: SQL | undefined): Promise<void> {
  const batches = tx
    .select({ id: operations.batchId })
    .from(operations)
    .where(inArray(operations.agentId, tx.select({ id: agents.id }).from(agents).where(owners)));
  const isRelated = inArray(operations.batchId, batches);
  const quoting = await tx
    .select({ id: operations.id, steps: operations.steps })
    .from(operations)
    .where(and(isRelated, like(sql`${operations.steps}::text`, LISTED)));
  for (const { id, steps } of quoting)
    await updateOperation(tx, id, {
      steps: steps.map((step) => ({ ...step, detail: step.detail && withoutListedTasks(step.detail) })),
    });

  const text = sql<string>`${deliveries.notice} ->> 'text'`;
  const related = tx.select({ id: operations.id }).from(operations).where(isRelated);
  const notices = await tx
    .select({ id: deliveries.id, notice: deliveries.notice, text })
    .from(deliveries)
    .where(and(inArray(sql`${deliveries.notice} ->> 'operationId'`, related), like(text, LISTED)));
  for (const { id, notice, text } of notices)
    await tx
      .update(deliveries)
      .set({ notice: { ...(notice as object), text: withoutListedTasks(text) } })
      .where(eq(deliveries.id, id));
}

/** Deletes these agents' tasks, wherever they were copied to. */
export async function purgeTasks(tx: Transaction, owners: SQL | undefined): Promise<void> {
  const reporters = await tx.select().from(agents).where(and(owners, hasTasks));
  for (const { id, runId, endedAt, openTasks, snapshot, metered } of reporters)
    await updateAgent(tx, id, {
      task: null,
      askedTask: null,
      // The transcripts are the CLI's own files, and stay. Curfew only forgets where they are.
      ...(endedAt && metered && { metered: { ...metered, conversations: [], purgedRun: runId } }),
      // Placeholders keep the count, which still blocks a graceful kill.
      openTasks: endedAt ? [] : openTasks.map(() => PURGED),
      snapshot: snapshot && { ...snapshot, openTasks: [] },
    });
  await purgeQuotes(tx, owners);
}
