import { and, eq, inArray, notInArray } from "drizzle-orm";
import type { Transaction } from "@/db/database";
import { requests, reviews } from "@/db/schema";
import type { Requirement } from "@/db/types";
import { possibleReviewers } from "@/lib/model/approval-rules";
import { needsOf } from "@/lib/model/tally";
import { pendingRequests, recordAwaitedApprovers, reviewsOf } from "@/lib/store/requests";
import { allUsers } from "@/lib/store/users";
import { sweepRequests } from "./sweep";

/** The quorum never drops, so removing an approver cannot approve a request. */
function withRemainingApprovers(requirement: Requirement, reviewers: string[]): Requirement[] {
  const left = requirement.approvers?.filter((id) => reviewers.includes(id));
  if (!left || left.length >= requirement.quorum) return [requirement];
  const ofAnyone = { ...requirement, approvers: null };
  return left.length > 0 ? [{ ...requirement, approvers: left, quorum: left.length }, ofAnyone] : [ofAnyone];
}

/** After people or roles change: drops the reviews of those who may no longer review, and lets others step in. */
export async function revisePending(tx: Transaction, now: Date): Promise<void> {
  await sweepRequests(tx, now);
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
      withRemainingApprovers(requirement, reviewers),
    );
    await tx.update(requests).set({ requirements }).where(eq(requests.id, request.id));
    await recordAwaitedApprovers(
      tx,
      request,
      needsOf({ ...request, requirements }, await reviewsOf(tx, [request.id]), everyone),
      everyone,
    );
  }
}
