import { and, desc, eq, lt, ne, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { type RequestRow, type ReviewRow, requests, type UserRow } from "@/db/schema";
import { authorize } from "@/lib/model/authorize";
import { can } from "@/lib/model/permissions";
import type { RequestPage, RequestTarget, RequestView } from "@/lib/model/shapes/requests";
import { describeNeeds, needsOf, neverSignedIn, whyMayNotReject, whyMayNotReview } from "@/lib/model/tally";
import { meterReadingOf, spendOf, taskOf } from "@/lib/runtime/meters/readings";
import type { Context } from "@/lib/runtime/runtime";
import { type MeteredRow, meteredAgents } from "@/lib/store/metered-agents";
import { pendingRequests, reviewsOf, unknownRequest } from "@/lib/store/requests";
import { allUsers } from "@/lib/store/users";
import { cursor, pageSize, parseInput } from "@/lib/util/parse";

export const requestListSchema = z.object({
  status: z.enum(["pending", "decided", "all"]).default("pending"),
  cursor,
  limit: pageSize(200),
});

export function mayCancel(ctx: Context, { actor, userId }: RequestRow): boolean {
  const isOwn = actor.id === ctx.actor.id || (ctx.actor.type === "person" && userId === ctx.userId);
  return can(ctx, "request operations") && (isOwn || can(ctx, "override approvals"));
}

function reviewObstacle(
  ctx: Context,
  request: RequestRow,
  given: ReviewRow[],
  whyNot = whyMayNotReview,
): string | null {
  if (ctx.actor.type !== "person" || !ctx.role) return "An agent can never approve.";
  return whyNot(request, given, { ...ctx.actor, role: ctx.role });
}

/** An agent is told nothing of what goes on in another workspace. */
function viewTarget(
  { runtime, workspace }: Context,
  target: RequestRow["targets"][number],
  agent: MeteredRow | undefined,
): RequestTarget {
  if (!agent || (workspace && workspace !== target.workspace))
    return { ...target, task: null, spend: null, alerts: [] };
  return {
    ...target,
    task: taskOf(runtime, agent),
    spend: spendOf(runtime, agent),
    alerts: meterReadingOf(runtime, agent).alerts.map(({ summary: _, ...alert }) => alert),
  };
}

function viewRequest(
  ctx: Context,
  request: RequestRow,
  given: ReviewRow[],
  everyone: UserRow[],
  agents: Map<string, MeteredRow>,
): RequestView {
  const {
    seq: _seq,
    userId: _userId,
    requirements: _requirements,
    reminders: _reminders,
    ...fields
  } = request;
  const isPending = request.status === "pending";
  const needs = isPending ? needsOf(request, given, everyone) : [];
  const whyNotReview = isPending ? reviewObstacle(ctx, request, given) : null;
  return {
    ...fields,
    targets: request.targets.map((target) => viewTarget(ctx, target, agents.get(target.id))),
    reviews: given.map(({ userId, userName, approves, comment, at }) => ({
      by: { id: userId, name: userName },
      approves,
      comment,
      at: at.toISOString(),
    })),
    needs,
    waitingFor: describeNeeds(needs) || null,
    neverSignedIn: neverSignedIn(needs, everyone),
    may: {
      review: isPending && !whyNotReview,
      reject: isPending && !reviewObstacle(ctx, request, given, whyMayNotReject),
      cancel: isPending && mayCancel(ctx, request),
      override: isPending && can(ctx, "override approvals"),
    },
    whyNotReview,
    createdAt: request.createdAt.toISOString(),
    expiresAt: request.expiresAt.toISOString(),
    decidedAt: request.decidedAt?.toISOString() ?? null,
  };
}

/** Newest first. An agent sees only its own. */
async function findRequests(ctx: Context, where: SQL | undefined, limit: number): Promise<RequestPage> {
  authorize(ctx, "list agents");
  const { db } = ctx.runtime;
  const own = ctx.actor.type === "agent" ? eq(sql`${requests.actor} ->> 'id'`, ctx.actor.id) : undefined;
  const rows = await db
    .select()
    .from(requests)
    .where(and(where, own))
    .orderBy(desc(requests.seq))
    .limit(limit + 1);
  const page = rows.slice(0, limit);
  const [given, everyone] = [
    await reviewsOf(
      db,
      page.map(({ id }) => id),
    ),
    await allUsers(db),
  ];
  const agents = await meteredAgents(
    db,
    page.flatMap(({ targets }) => targets.map(({ id }) => id)),
  );
  return {
    requests: page.map((request) =>
      viewRequest(
        ctx,
        request,
        given.filter(({ requestId }) => requestId === request.id),
        everyone,
        agents,
      ),
    ),
    next: rows.length > limit ? String(page.at(-1)?.seq) : null,
  };
}

export function listRequests(ctx: Context, input: unknown): Promise<RequestPage> {
  const { status, cursor, limit } = parseInput(requestListSchema, input);
  const ofStatus = {
    pending: eq(requests.status, "pending"),
    decided: ne(requests.status, "pending"),
    all: undefined,
  }[status];
  return findRequests(ctx, and(ofStatus, cursor ? lt(requests.seq, cursor) : undefined), limit);
}

export async function showRequest(ctx: Context, id: string): Promise<{ request: RequestView }> {
  const [request] = id.includes("\0") ? [] : (await findRequests(ctx, eq(requests.id, id), 1)).requests;
  if (!request) throw unknownRequest(id);
  return { request };
}

export async function countAwaitingReview(ctx: Context): Promise<number> {
  const pending = can(ctx, "review requests") ? await pendingRequests(ctx.runtime.db) : [];
  const given =
    pending.length > 0
      ? await reviewsOf(
          ctx.runtime.db,
          pending.map(({ id }) => id),
        )
      : [];
  return pending.filter(
    (request) =>
      !reviewObstacle(
        ctx,
        request,
        given.filter(({ requestId }) => requestId === request.id),
      ),
  ).length;
}
