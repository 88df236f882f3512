import type { RequestRow, ReviewRow, UserRow } from "@/db/schema";
import type { Requirement } from "@/db/types";
import { unique } from "@/lib/util/collections";
import { listSome } from "@/lib/util/format";
import { describeNeverSignedIn } from "./approval-wording";
import { roleMay } from "./permissions";
import type { Need } from "./shapes/requests";

type Person = Pick<UserRow, "id" | "name" | "role" | "hasSignedIn">;
type Reviewer = Pick<Person, "id" | "role">;
type Terms = Pick<RequestRow, "requirements" | "userId">;
type Review = Pick<ReviewRow, "userId" | "approves">;

/** A requester can be a named approver only if their MCP client asked and nobody else could approve. */
function counts({ userId }: Terms, { approvers, except }: Requirement, { id, role }: Reviewer): boolean {
  return (
    roleMay(role, "review requests") && id !== except && (approvers ? approvers.includes(id) : id !== userId)
  );
}

function ownsRequester({ requirements, userId }: Terms, { id }: Reviewer): boolean {
  return id !== userId && requirements.some(({ except }) => except === id);
}

/** A rejection bypasses no rule, so the owner of the requesting agent may reject although they may not approve. */
export function whyMayNotReject(terms: Terms, reviews: Review[], person: Reviewer): string | null {
  const mayAsOwner =
    ownsRequester(terms, person) &&
    roleMay(person.role, "review requests") &&
    !reviews.some(({ userId }) => userId === person.id);
  return mayAsOwner ? null : whyMayNotReview(terms, reviews, person);
}

export function whyMayNotReview(terms: Terms, reviews: Review[], person: Reviewer): string | null {
  if (reviews.some(({ userId }) => userId === person.id)) return "You have already reviewed it.";
  if (terms.requirements.some((requirement) => counts(terms, requirement, person))) return null;
  if (terms.userId === person.id) return "Nobody may review their own request.";
  if (ownsRequester(terms, person)) return "Your own agent asked for it, so someone else must approve.";
  return roleMay(person.role, "review requests")
    ? "You are not one of its approvers."
    : `The ${person.role} role may not review requests.`;
}

/** The approvals still missing. An approval counts only while its reviewer is still eligible. */
export function needsOf(terms: Terms, reviews: Review[], everyone: Person[]): Need[] {
  return terms.requirements.flatMap((requirement) => {
    const eligible = everyone.filter((person) => counts(terms, requirement, person));
    const from = eligible.filter(
      ({ id }) => !reviews.some(({ userId, approves }) => userId === id && approves),
    );
    const missing = requirement.quorum - (eligible.length - from.length);
    return missing > 0
      ? [{ workspace: requirement.workspace, missing, from: from.map(({ id, name }) => ({ id, name })) }]
      : [];
  });
}

function describeChoice({ missing, from }: Need): string {
  const names = from.map(({ name }) => name);
  return missing === 1 && names.length === 2
    ? names.join(" or ")
    : `${missing === 1 ? "one" : missing} of ${listSome(names, 8)}`;
}

const isAmong = ({ from }: Need, id: string): boolean => from.some((person) => person.id === id);

/** Whoever meets `need` has met `other` too. */
function covers(need: Need, other: Need): boolean {
  return need.missing - need.from.filter(({ id }) => !isAmong(other, id)).length >= other.missing;
}

/** Such as "dana or lee", or "dana, and kim or lee". One approval counts towards every need, so needs are not added up. */
export function describeNeeds(needs: Need[]): string {
  if (needs.some(({ missing, from }) => from.length < missing))
    return "an admin's override, as too few of its approvers are left";
  const required = new Map(
    needs
      .flatMap(({ missing, from }) => (from.length === missing ? from : []))
      .map(({ id, name }) => [id, name]),
  );
  let choices: Need[] = [];
  for (const need of needs) {
    const from = need.from.filter(({ id }) => !required.has(id));
    const rest = { ...need, from, missing: need.missing - (need.from.length - from.length) };
    if (rest.missing > 0 && !choices.some((choice) => covers(choice, rest)))
      choices = [...choices.filter((choice) => !covers(rest, choice)), rest];
  }
  const overlaps = awaitedIds(choices).length < choices.flatMap(({ from }) => from).length;
  const parts = [[...required.values()].join(" and "), ...choices.map(describeChoice)].filter(Boolean);
  return parts.join(", and ") + (overlaps ? " (someone who is named twice counts for both)" : "");
}

/** The names of those who are waited for, and have never signed in. */
export function neverSignedIn(needs: Need[], everyone: Person[]): string[] {
  const awaited = awaitedIds(needs);
  return everyone
    .filter(({ id, hasSignedIn }) => !hasSignedIn && awaited.includes(id))
    .map(({ name }) => name);
}

/** Such as "Waiting for dana or lee. lee has never signed in." */
export function describeWaiting(needs: Need[], everyone: Person[]): string {
  return `Waiting for ${describeNeeds(needs)}.${describeNeverSignedIn(neverSignedIn(needs, everyone))}`;
}

export function awaitedIds(needs: Need[]): string[] {
  return unique(needs.flatMap(({ from }) => from.map(({ id }) => id)));
}
