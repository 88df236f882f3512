import { and, desc, eq, inArray, isNotNull, lt, ne, type SQL, sql } from "drizzle-orm";
import { selectBuiltOnce, statementBuiltOnce } from "@/db/built-once";
import { insertionInto, isAnyOf, runNow } from "@/db/bulk";
import type { Reader, ReadOnlyDatabase, Transaction } from "@/db/database";
import { queuedCheck } from "@/db/queued-writes";
import { type AgentRow, agents, type OperationRow, operations } from "@/db/schema";
import { HOLDING_STATUSES, type Outcome } from "@/db/types";
import { withCurrentStep } from "@/lib/model/progress";
import { batched } from "@/lib/util/batched";
import { keyBy } from "@/lib/util/collections";
import { CurfewError } from "@/lib/util/errors";
import { isStorable } from "@/lib/util/storable";
import { appendEvent, type NewEvent, type Origin } from "./log/append";
import { withdrawOperationMessages } from "./messages";
import { updateOperation } from "./operation-changes";

// Concurrent calls are batched into one statement.

const selectById = selectBuiltOnce((db, ids: SQL) =>
  db.select().from(operations).where(isAnyOf(operations.id, ids)),
);

const findOperation = batched(async (db: Reader, ids: string[]) => {
  const byId = keyBy(await selectById(db, ids), ({ id }) => id);
  return ids.map((id) => byId.get(id));
});

const insertion = insertionInto(operations, sql`returning id, seq`);

export const insertOperation = batched(
  async (tx: Transaction, rows: Omit<OperationRow, "seq">[]): Promise<OperationRow[]> => {
    const stored = keyBy(await runNow<Pick<OperationRow, "id" | "seq">>(tx, insertion(rows)), ({ id }) => id);
    return rows.map((row) => ({ ...row, seq: Number(stored.get(row.id)?.seq) }));
  },
);

const selectHolding = selectBuiltOnce((db, agentIds: SQL) =>
  db
    .select()
    .from(operations)
    .where(and(inArray(operations.status, HOLDING_STATUSES), isAnyOf(operations.agentId, agentIds))),
);

export const holdingOperation = batched(
  async (db: Reader, agentIds: string[]): Promise<(OperationRow | undefined)[]> => {
    const byAgent = keyBy(await selectHolding(db, agentIds), ({ agentId }) => agentId);
    return agentIds.map((id) => byAgent.get(id));
  },
);

export async function getOperation(db: Reader, id: string): Promise<OperationRow> {
  const operation = isStorable(id) && (await findOperation(db, id));
  if (operation) return operation;
  throw new CurfewError(
    "NOT_FOUND",
    `There is no operation "${id}".`,
    "Run `curfew log` to see operation ids.",
  );
}

/** PostgreSQL marks each row with the transaction that last wrote it. */
const VERSION = sql<string>`${operations}.xmin::text`;

const selectWithAgent = selectBuiltOnce((db, ids: SQL) =>
  db
    .select({ operation: operations, agent: agents, version: VERSION })
    .from(operations)
    .innerJoin(agents, eq(agents.id, operations.agentId))
    .where(isAnyOf(operations.id, ids)),
);

/** With its agent and its version, in one statement. */
export const operationAndAgent = batched(async (db: Reader, ids: string[]) => {
  const byId = keyBy(await selectWithAgent(db, ids), ({ operation }) => operation.id);
  return ids.map((id) => byId.get(id));
});

interface Expectation {
  id: string;
  version: string;
  /** Is told the version that it has once this transaction has changed it. */
  onNextVersion(version: string): void;
}

const versionsOf = statementBuiltOnce<string[]>(
  (ids) => sql`select ${operations.id}, ${VERSION} as version, pg_current_xact_id()::xid::text as next
    from ${operations} where ${isAnyOf(operations.id, ids)}`,
);

/** Undoes the transaction if the row is no longer at that version. It costs no statement. */
export const requireVersion = queuedCheck<Expectation, { id: string; version: string; next: string }>({
  queryFor: (expected) => versionsOf(expected.map(({ id }) => id)),
  verify(rows, expected) {
    const byId = keyBy(rows, ({ id }) => id);
    for (const { id, version, onNextVersion } of expected) {
      const row = byId.get(id);
      if (row?.version !== version) throw new Error(`The operation ${id} has changed meanwhile.`);
      onNextVersion(row.next);
    }
  },
});

/** By agent id. */
export async function holdingOperations(db: Reader, agentId?: string): Promise<Map<string, OperationRow>> {
  const rows = await db
    .select()
    .from(operations)
    .where(
      and(
        inArray(operations.status, HOLDING_STATUSES),
        agentId ? eq(operations.agentId, agentId) : undefined,
      ),
    );
  return keyBy(rows, ({ agentId }) => agentId);
}

/** The operations that wait for approval or for their time, oldest first. */
export function waitingOperations(db: Reader, agentId?: string): Promise<OperationRow[]> {
  return db
    .select()
    .from(operations)
    .where(
      and(
        inArray(operations.status, ["awaiting-approval", "scheduled"]),
        agentId ? eq(operations.agentId, agentId) : undefined,
      ),
    )
    .orderBy(operations.seq);
}

export async function awaitsApproval(db: Reader, agentId: string): Promise<boolean> {
  return (await waitingOperations(db, agentId)).some(({ status }) => status === "awaiting-approval");
}

export const dueAt = ({ options }: OperationRow): number => Date.parse(options.at ?? "");

/** Soonest first. */
export function scheduledAmong(rows: OperationRow[]): OperationRow[] {
  return rows.filter(({ status }) => status === "scheduled").sort((a, b) => dueAt(a) - dueAt(b));
}

export async function latestApprovedOperation(
  db: Reader,
  agentId: string,
): Promise<OperationRow | undefined> {
  const [latest] = await db
    .select()
    .from(operations)
    .where(
      and(
        eq(operations.agentId, agentId),
        isNotNull(operations.approval),
        ne(operations.status, "scheduled"),
      ),
    )
    // One that was set for later ends after those that were asked for meanwhile. Those that have not ended come first.
    .orderBy(desc(operations.endedAt), desc(operations.seq))
    .limit(1);
  return latest;
}

/** How many operations of its batch came before it and still run. */
export function countEarlierRunning(db: ReadOnlyDatabase, { batchId, seq }: OperationRow): Promise<number> {
  return db.$count(
    operations,
    and(eq(operations.batchId, batchId), eq(operations.status, "running"), lt(operations.seq, seq)),
  );
}

/** Logs an event for this operation, in its requester's name unless `origin` is given. */
export function logFor(
  tx: Transaction,
  operation: OperationRow,
  agent: AgentRow,
  event: Pick<NewEvent, "type" | "summary" | "outcome" | "data">,
  origin: Origin = operation,
): Promise<void> {
  const { id: operationId, requestId, verb, reason } = operation;
  const data = { ...event.data, ...(requestId && { requestId }) };
  return appendEvent(tx, origin, { agent, operationId, verb, reason, ...event, data });
}

/** The wait for its time is no part of how long it took. */
function beganAt({ options, steps, createdAt }: OperationRow, endedAt: Date): number {
  if (!options.at) return createdAt.getTime();
  return new Date(steps[1]?.startedAt ?? endedAt).getTime();
}

/** Every operation ends here, so this is the only place that writes its row in History. */
export async function closeOperation(
  tx: Transaction,
  operation: OperationRow,
  agent: AgentRow,
  outcome: Exclude<Outcome, "exited">,
  summary: string,
  /** Whoever cut it short, if not its requester. */
  origin: Origin = operation,
): Promise<void> {
  const endedAt = new Date();
  const { receipt, approval, actor, channel } = operation;
  const isInterrupted = outcome !== "succeeded" && outcome !== "failed";
  const steps = isInterrupted
    ? withCurrentStep(operation.steps, { status: "cancelled", endedAt: endedAt.toISOString() })
    : operation.steps;
  await withdrawOperationMessages(tx, operation.id);
  await updateOperation(tx, operation.id, { status: outcome, steps, receipt, summary, endedAt });
  await logFor(
    tx,
    operation,
    agent,
    {
      type: `operation.${outcome}`,
      outcome,
      summary,
      data: {
        requestedBy: { actor, channel },
        approval,
        receipt,
        durationMs: endedAt.getTime() - beganAt(operation, endedAt),
        ...((operation.options.at || actor.type === "schedule") && { isUnattended: true }),
      },
    },
    origin,
  );
}
