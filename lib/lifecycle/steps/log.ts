import { and, eq, gte, inArray, isNotNull, isNull, or, type SQL, sql } from "drizzle-orm";
import { selectBuiltOnce } from "@/db/built-once";
import { isAnyOf } from "@/db/bulk";
import type { Reader } from "@/db/database";
import { agents, type OperationRow, operations } from "@/db/schema";
import type { ReceiptDescendant } from "@/db/types";
import { linksBelow } from "@/lib/store/subtree";
import { keyBy } from "@/lib/util/collections";
import { listSome } from "@/lib/util/format";
import type { StepContext, StepResult } from "./step";

/** The last step's transaction closes the operation and writes its receipt to the log. */
export async function log(): Promise<StepResult> {
  return { status: "succeeded", detail: "Written to the lifecycle log." };
}

const selectStops = selectBuiltOnce((db, agentIds: SQL, batchId: SQL, since: SQL) => {
  // Another operation may have stopped one of them first.
  const isOverlapping = and(
    inArray(operations.verb, ["kill", "force-kill", "hibernate"]),
    isNotNull(operations.approval),
    or(isNull(operations.endedAt), gte(operations.endedAt, since)),
  );
  return db
    .select({
      agentId: operations.agentId,
      name: agents.name,
      operationId: operations.id,
      status: operations.status,
      processCount: sql<number>`jsonb_array_length(${operations.receipt} -> 'processes')`,
      survivors: sql<ReceiptDescendant["survivors"]>`${operations.receipt} -> 'survivors'`,
    })
    .from(operations)
    .innerJoin(agents, eq(agents.id, operations.agentId))
    .where(and(or(eq(operations.batchId, batchId), isOverlapping), isAnyOf(operations.agentId, agentIds)))
    .orderBy(operations.seq);
});

/** The latest stop of each. */
async function stoppedDescendants(
  db: Reader,
  { agentId, batchId, createdAt }: OperationRow,
): Promise<ReceiptDescendant[]> {
  const ids = (await linksBelow(db, [agentId])).map(({ id }) => id);
  if (ids.length === 0) return [];
  const stops = await selectStops(db, ids, batchId, createdAt.toISOString());
  return [...keyBy(stops, (stop) => stop.agentId).values()];
}

/**
 * A stop's receipt covers the whole tree. A force kill ends all of it at once, so the parent may wait for the results.
 */
export async function logWithTree({ runtime, operation }: StepContext): Promise<StepResult> {
  const descendants = await stoppedDescendants(runtime.db, operation);
  const namesOf = (some: ReceiptDescendant[]): string => listSome(some.map(({ name }) => name));
  const going =
    operation.verb === "force-kill" ? descendants.filter(({ status }) => status === "running") : [];
  if (going.length > 0)
    return { status: "waiting", detail: `Waiting to record the end of ${namesOf(going)}.` };
  const surviving = descendants.filter(({ survivors }) => survivors.length > 0);
  if (surviving.length > 0)
    return {
      status: "failed",
      detail: `It has ended, but processes of ${namesOf(surviving)}, below it, survived. Kill it again to retry.`,
      receipt: { descendants },
    };
  return { ...(await log()), receipt: { descendants } };
}
