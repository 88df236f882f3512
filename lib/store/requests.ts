import { and, eq, inArray, sql } from "drizzle-orm";
import type { Reader, Transaction } from "@/db/database";
import {
  type AgentRow,
  agents,
  type OperationRow,
  operations,
  type RequestRow,
  type ReviewRow,
  requests,
  reviews,
  type UserRow,
} from "@/db/schema";
import type { Need } from "@/lib/model/shapes/requests";
import { describeWaiting } from "@/lib/model/tally";
import { CurfewError } from "@/lib/util/errors";
import { appendEvent, type NewEvent, type Origin, searchKeysFor } from "./log/append";
import { closeOperation } from "./operations";

export interface Waiting {
  operation: OperationRow;
  agent: AgentRow;
}

export function unknownRequest(id: string): CurfewError {
  return new CurfewError(
    "NOT_FOUND",
    `There is no request "${id}".`,
    "Run `curfew requests` to see the pending ones.",
  );
}

/** Locks the row, so that concurrent decisions on one request have one outcome. */
export async function lockRequest(tx: Transaction, id: string): Promise<RequestRow> {
  const [request] = id.includes("\0")
    ? []
    : await tx.select().from(requests).where(eq(requests.id, id)).for("update");
  if (!request) throw unknownRequest(id);
  return request;
}

export function pendingRequests(db: Reader): Promise<RequestRow[]> {
  return db.select().from(requests).where(eq(requests.status, "pending")).orderBy(requests.seq);
}

export function reviewsOf(db: Reader, requestIds: string[]): Promise<ReviewRow[]> {
  return db.select().from(reviews).where(inArray(reviews.requestId, requestIds)).orderBy(reviews.at);
}

function isWaitingIn({ batchId }: Pick<RequestRow, "batchId">): ReturnType<typeof and> {
  return and(eq(operations.batchId, batchId), eq(operations.status, "awaiting-approval"));
}

export function waitingUnder(db: Reader, request: RequestRow): Promise<Waiting[]> {
  return db
    .select({ operation: operations, agent: agents })
    .from(operations)
    .innerJoin(agents, eq(agents.id, operations.agentId))
    .where(isWaitingIn(request))
    .orderBy(operations.seq);
}

/** Writes "Waiting for …" into the first step of the request's operations, and returns that text. */
export async function recordAwaitedApprovers(
  tx: Transaction,
  request: RequestRow,
  needs: Need[],
  everyone: UserRow[],
): Promise<string> {
  const waiting = describeWaiting(needs, everyone);
  await tx
    .update(operations)
    .set({ steps: sql`jsonb_set(${operations.steps}, '{0,detail}', to_jsonb(${waiting}::text))` })
    .where(isWaitingIn(request));
  return waiting;
}

export async function logRequest(
  tx: Transaction,
  origin: Origin,
  request: RequestRow,
  event: Pick<NewEvent, "type" | "summary" | "reason" | "data">,
): Promise<void> {
  const { id: requestId, batchId, verb, targets, userId: requesterId } = request;
  const [first] = await tx
    .select({ operationId: operations.id, agent: agents })
    .from(operations)
    .innerJoin(agents, eq(agents.id, operations.agentId))
    .where(and(eq(operations.batchId, batchId), eq(agents.id, targets[0]?.id ?? "")));
  const subject =
    targets.length === 1
      ? first
      : { workspace: request.workspaces.length === 1 ? request.workspaces[0] : null };
  await appendEvent(tx, origin, {
    ...subject,
    verb,
    ...event,
    data: { requestId, batchId, requesterId, ...searchKeysFor(targets), ...event.data },
  });
}

interface Decision {
  status: Exclude<RequestRow["status"], "pending">;
  summary: string;
  reason?: string | null;
  overridden?: boolean;
}

/** Every request ends here. Unless it was approved, its operations end with it. */
export async function closeRequest(
  tx: Transaction,
  origin: Origin,
  request: RequestRow,
  { status, summary, reason, overridden = false }: Decision,
): Promise<void> {
  await tx
    .update(requests)
    .set({ status, summary, overridden, decidedBy: origin.actor, decidedAt: new Date() })
    .where(eq(requests.id, request.id));
  await logRequest(tx, origin, request, {
    type: overridden ? "request.overridden" : `request.${status}`,
    summary,
    reason,
  });
  if (status === "approved") return;
  for (const { operation, agent } of await waitingUnder(tx, request))
    await closeOperation(
      tx,
      operation,
      agent,
      status,
      `${summary}${reason ? ` "${reason}"` : ""} The agent was not touched.`,
      origin,
    );
}
