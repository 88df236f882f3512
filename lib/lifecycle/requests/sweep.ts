import { eq, inArray } from "drizzle-orm";
import type { Reader, Transaction } from "@/db/database";
import { type AgentRow, agents, type RequestRow, requests, type UserRow } from "@/db/schema";
import { HOLDING_STATUSES, type RequestTarget } from "@/db/types";
import { describeAsk } from "@/lib/model/approval-wording";
import { roleMay } from "@/lib/model/permissions";
import { hasEnded } from "@/lib/model/phases";
import { describeExtras } from "@/lib/model/request-extras";
import { awaitedIds, describeWaiting, needsOf } from "@/lib/model/tally";
import { SUPERVISOR } from "@/lib/runtime/runtime";
import { getOperation } from "@/lib/store/operations";
import { closeRequest, logRequest, pendingRequests, reviewsOf } from "@/lib/store/requests";
import { allUsers } from "@/lib/store/users";
import { keyBy } from "@/lib/util/collections";
import { formatDuration, listSome } from "@/lib/util/format";

/** Fractions of the time limit. */
const REMINDERS = [1 / 2, 3 / 4];

interface Lapse {
  status: "expired" | "cancelled";
  summary: string;
}

/** The targets that are still in the run that the request named. */
export async function currentTargets(db: Reader, { targets }: RequestRow): Promise<AgentRow[]> {
  const rows = await db
    .select()
    .from(agents)
    .where(
      inArray(
        agents.id,
        targets.map(({ id }) => id),
      ),
    );
  const byId = keyBy(rows, ({ id }) => id);
  const current = ({ id, runId, hadEnded }: RequestTarget): AgentRow[] => {
    const agent = byId.get(id);
    return agent?.runId === runId && (hadEnded || !hasEnded(agent)) ? [agent] : [];
  };
  return targets.flatMap(current);
}

/** Why a pending request can no longer be approved. */
async function lapseOf(
  db: Reader,
  request: RequestRow,
  everyone: UserRow[],
  now: Date,
): Promise<Lapse | null> {
  const { userId, createdAt, expiresAt, escalatesOperationId, targets } = request;
  if (expiresAt <= now)
    return {
      status: "expired",
      summary: `It was not approved within ${formatDuration(expiresAt.getTime() - createdAt.getTime())}.`,
    };
  if (userId && !everyone.some(({ id, role }) => id === userId && roleMay(role, "request operations")))
    return { status: "cancelled", summary: `${request.actor.name} may no longer ask for it.` };
  if ((await currentTargets(db, request)).length === 0)
    return {
      status: "expired",
      summary: `${listSome(targets.map(({ name }) => name))} ended or was started again, so the run that it named is over.`,
    };
  if (
    escalatesOperationId &&
    !HOLDING_STATUSES.includes((await getOperation(db, escalatesOperationId)).status)
  )
    return { status: "cancelled", summary: "The kill that it would have escalated is over." };
  return null;
}

function remindersDue({ createdAt, expiresAt }: RequestRow, now: Date): number {
  const spent = (now.getTime() - createdAt.getTime()) / (expiresAt.getTime() - createdAt.getTime());
  return REMINDERS.filter((part) => spent >= part).length;
}

async function remind(tx: Transaction, request: RequestRow, everyone: UserRow[], now: Date): Promise<void> {
  const needs = needsOf(request, await reviewsOf(tx, [request.id]), everyone);
  await tx
    .update(requests)
    .set({ reminders: remindersDue(request, now) })
    .where(eq(requests.id, request.id));
  await logRequest(tx, SUPERVISOR, request, {
    type: "request.reminded",
    reason: request.reason,
    summary: `${request.actor.name}'s request to ${describeAsk(request)} expires in ${formatDuration(request.expiresAt.getTime() - now.getTime())}.${describeExtras(request)} ${describeWaiting(needs, everyone)}`,
    data: { awaited: awaitedIds(needs), expiresAt: request.expiresAt },
  });
}

/** Closes the request if it has lapsed, and says why. Each review calls this first, so a late one never counts. */
export async function closeIfLapsed(
  tx: Transaction,
  request: RequestRow,
  everyone: UserRow[],
  now: Date,
): Promise<Lapse | null> {
  const lapse = await lapseOf(tx, request, everyone, now);
  if (lapse) await closeRequest(tx, SUPERVISOR, request, lapse);
  return lapse;
}

/** A read-only check, so that the supervisor can poll every second without waking every dashboard. */
export async function isSweepDue(db: Reader, now: Date): Promise<boolean> {
  const pending = await pendingRequests(db);
  const everyone = pending.length > 0 ? await allUsers(db) : [];
  for (const request of pending)
    if (remindersDue(request, now) > request.reminders || (await lapseOf(db, request, everyone, now)))
      return true;
  return false;
}

/** Sends the reminders that are due and closes what has lapsed. Silence is never consent. */
export async function sweepRequests(tx: Transaction, now: Date): Promise<void> {
  const everyone = await allUsers(tx);
  for (const request of await pendingRequests(tx)) {
    if (await closeIfLapsed(tx, request, everyone, now)) continue;
    if (remindersDue(request, now) > request.reminders) await remind(tx, request, everyone, now);
  }
}
