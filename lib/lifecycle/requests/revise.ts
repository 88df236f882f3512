import { and, eq, inArray, notInArray } from "drizzle-orm";
import type { Transaction } from "@/db/database";
import { requests, reviews } from "@/db/schema";
import type { Requirement } from "@/db/types";
import { possibleReviewers } from "@/lib/model/approval-rules";
import { needsOf } from "@/lib/model/tally";
import { pendingRequests, reviewsOf, showWaiting } from "@/lib/store/requests";
import { allUsers } from "@/lib/store/users";
import { sweepRequests } from "./sweep";

/** The quorum never drops, so taking someone away cannot approve a request. */
function amongThoseLeft(requirement: Requirement, reviewers: string[]): Requirement[] {
  const left = requirement.approvers?.filter((id) => reviewers.includes(id));
  if (!left || left.length >= requirement.quorum) return [requirement];
  const ofAnyone = { ...requirement, approvers: null };
  return left.length > 0 ? [{ ...requirement, approvers: left, quorum: left.length }, ofAnyone] : [ofAnyone];
}

/** After people or their roles have changed: voids the approvals of those who can give none, and lets others step in. */
export async function revisePending(tx: Transaction): Promise<void> {
  await sweepRequests(tx);
  const [pending, everyone] = [await pendingRequests(tx), await allUsers(tx)];
  const reviewers = possibleReviewers(everyone);
  await tx.delete(reviews).where(
    and(
      inArray(
        reviews.requestId,
        pending.map(({ id }) => id),
      ),
      notInArray(reviews.userId, reviewers),
    ),
  );
  for (const request of pending) {
    const requirements = request.requirements.flatMap((requirement) =>
      amongThoseLeft(requirement, reviewers),
    );
    await tx.update(requests).set({ requirements }).where(eq(requests.id, request.id));
    await showWaiting(
      tx,
      request,
      needsOf({ ...request, requirements }, await reviewsOf(tx, [request.id]), everyone),
      everyone,
    );
  }
}
