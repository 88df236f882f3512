import { z } from "zod";
import type { Transaction } from "@/db/database";
import { type RequestRow, reviews, type UserRow } from "@/db/schema";
import type { Actor } from "@/db/types";
import { startApproved } from "@/lib/lifecycle/requests/start-approved";
import { closeIfLapsed } from "@/lib/lifecycle/requests/sweep";
import { authorize } from "@/lib/model/authorize";
import type { RequestView } from "@/lib/model/shapes/requests";
import { needsOf, whyMayNotReject, whyMayNotReview } from "@/lib/model/tally";
import type { Context } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import {
  closeRequest,
  lockRequest,
  logRequest,
  recordAwaitedApprovers,
  reviewsOf,
} from "@/lib/store/requests";
import { allUsers, getUser } from "@/lib/store/users";
import { CurfewError, isCurfewError } from "@/lib/util/errors";
import { optionalText, parseInput, plainText } from "@/lib/util/parse";
import { mayCancel, showRequest } from "./view";

type Answer = Promise<{ request: RequestView }>;

export const reviewSchema = z.strictObject({ comment: optionalText(2000) });
export const overrideSchema = z.strictObject({
  reason: plainText(2000).trim().min(1, "an override needs one"),
});

function tooLate(status: string, summary: string | null): CurfewError {
  return new CurfewError(
    "FAILED_PRECONDITION",
    `That request is already ${status}. ${summary}`,
    status === "approved" ? "Nothing more was done." : "Nothing was touched. It can be asked for again.",
  );
}

/** `act` returns a reason if the request expired instead. That is thrown after the commit, so the expiry is stored. */
async function decide(
  ctx: Context,
  id: string,
  act: (tx: Transaction, request: RequestRow, everyone: UserRow[]) => Promise<string | null>,
): Answer {
  const refusal = await writeFor(ctx, async (tx) => {
    const request = await lockRequest(tx, id);
    if (request.status !== "pending") return tooLate(request.status, request.summary);
    const everyone = await allUsers(tx);
    const lapse = await closeIfLapsed(tx, request, everyone, ctx.runtime.clock.now());
    if (lapse) return tooLate(lapse.status, lapse.summary);
    const cause = await act(tx, request, everyone);
    return cause && tooLate("expired", cause);
  }).catch((error: unknown) => error);
  if (isCurfewError(refusal)) refusal.logData = { requestId: id };
  if (refusal) throw refusal;
  ctx.runtime.supervisor.advanceSoon();
  return showRequest(ctx, id);
}

async function addReview(
  tx: Transaction,
  ctx: Context,
  request: RequestRow,
  approves: boolean,
  comment: string | null,
): Promise<void> {
  const reviewer = await getUser(tx, ctx.actor.id);
  const whyNot = approves ? whyMayNotReview : whyMayNotReject;
  const obstacle = whyNot(request, await reviewsOf(tx, [request.id]), reviewer);
  if (obstacle)
    throw new CurfewError(
      "PERMISSION_DENIED",
      obstacle,
      `\`curfew requests ${request.id}\` shows whom it waits for.`,
    );
  await tx.insert(reviews).values({
    requestId: request.id,
    userId: reviewer.id,
    userName: reviewer.name,
    approves,
    comment,
    at: new Date(),
  });
}

export function approveRequest(ctx: Context, id: string, input: unknown): Answer {
  authorize(ctx, "review requests");
  const { comment } = parseInput(reviewSchema, input);
  return decide(ctx, id, async (tx, request, everyone) => {
    await addReview(tx, ctx, request, true, comment);
    const given = await reviewsOf(tx, [id]);
    const needs = needsOf(request, given, everyone);
    if (needs.length === 0) {
      const reviewers = given.map(
        ({ userId, userName }): Actor => ({ type: "person", id: userId, name: userName }),
      );
      const detail = `Approved by ${reviewers.map(({ name }) => name).join(" and ")}.`;
      return startApproved(tx, ctx, request, {
        approval: { kind: "review", by: ctx.actor, reviewers, reason: comment ?? undefined },
        detail,
      });
    }
    const waiting = await recordAwaitedApprovers(tx, request, needs, everyone);
    await logRequest(tx, ctx, request, {
      type: "request.reviewed",
      reason: comment,
      summary: `${ctx.actor.name} approves. ${waiting}`,
    });
    return null;
  });
}

/** One rejection decides, whatever the quorum. */
export function rejectRequest(ctx: Context, id: string, input: unknown): Answer {
  authorize(ctx, "review requests");
  const { comment } = parseInput(reviewSchema, input);
  return decide(ctx, id, async (tx, request) => {
    await addReview(tx, ctx, request, false, comment);
    await closeRequest(tx, ctx, request, {
      status: "rejected",
      summary: `Rejected by ${ctx.actor.name}.`,
      reason: comment,
    });
    return null;
  });
}

export function overrideRequest(ctx: Context, id: string, input: unknown): Answer {
  authorize(ctx, "override approvals");
  const { reason } = parseInput(overrideSchema, input);
  return decide(ctx, id, (tx, request) =>
    startApproved(tx, ctx, request, {
      approval: { kind: "override", by: ctx.actor, reason },
      detail: `Override: ${ctx.actor.name} set its approval aside.`,
    }),
  );
}

export async function cancelRequest(ctx: Context, id: string, input: unknown = {}): Answer {
  authorize(ctx, "request operations");
  const { comment } = parseInput(reviewSchema, input);
  // An agent learns nothing of a request that is not its own.
  await showRequest(ctx, id);
  return decide(ctx, id, async (tx, request) => {
    if (!mayCancel(ctx, request))
      throw new CurfewError(
        "PERMISSION_DENIED",
        `Only ${request.actor.name} or an admin may cancel that request.`,
        "An approver can reject it.",
      );
    await closeRequest(tx, ctx, request, {
      status: "cancelled",
      summary: `Cancelled by ${ctx.actor.name}.`,
      reason: comment,
    });
    return null;
  });
}
