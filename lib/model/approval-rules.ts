import type { UserRow, WorkspaceRow } from "@/db/schema";
import type { ApprovalRule, Requirement, Verb } from "@/db/types";
import { plural } from "@/lib/util/format";
import { roleMay } from "./permissions";

export function defaultRule(verb: Verb): ApprovalRule {
  return { quorum: verb === "kill" || verb === "force-kill" ? 1 : 0, approvers: [], timeLimitMs: null };
}

export function ruleFor(workspace: Pick<WorkspaceRow, "rules">, verb: Verb): ApprovalRule {
  return workspace.rules[verb] ?? defaultRule(verb);
}

/** A hibernate interrupts the turn too, so approval of it covers an interrupt. */
export function verbsCoveredBy(verbs: Verb[]): Verb[] {
  return verbs.includes("hibernate") && !verbs.includes("interrupt") ? [...verbs, "interrupt"] : verbs;
}

/** The ids of everyone whose role lets them approve. */
export function possibleReviewers(everyone: Pick<UserRow, "id" | "role">[]): string[] {
  return everyone.filter(({ role }) => roleMay(role, "review requests")).map(({ id }) => id);
}

type Rules = Pick<WorkspaceRow, "name" | "managers" | "rules">;

/** The first of these lists that has anyone in it who could review. */
function firstWithReviewers(lists: string[][], reviewers: string[]): string[] | undefined {
  return lists.map((ids) => ids.filter((id) => reviewers.includes(id))).find((ids) => ids.length > 0);
}

/** How many more people a rule needs than could approve under it. */
export function shortfallOf(workspace: Rules, verb: Verb, reviewers: string[]): number {
  const { quorum, approvers } = ruleFor(workspace, verb);
  const { length } = firstWithReviewers([approvers, workspace.managers], reviewers) ?? reviewers;
  return Math.max(0, quorum - length);
}

export function whyUnsatisfiable(workspace: Rules, verb: Verb, reviewers: string[]): string | null {
  const shortfall = shortfallOf(workspace, verb, reviewers);
  if (shortfall === 0) return null;
  const { quorum } = ruleFor(workspace, verb);
  return `In workspace ${workspace.name} a ${verb} needs ${plural(quorum, "approval")}, and only ${plural(quorum - shortfall, "person", "people")} could give one.`;
}

/**
 * The approvals that a workspace requires of a request. If too few of its named approvers can review, as when one is
 * the requester, all of those must approve and any other approvers make up the number.
 */
export function requirementsOf(
  workspace: Rules,
  { quorum, approvers }: Pick<ApprovalRule, "quorum" | "approvers">,
  reviewers: string[],
): Requirement[] {
  const named = firstWithReviewers([approvers, workspace.managers], reviewers) ?? [];
  const ofNamed = { workspace: workspace.name, quorum: Math.min(quorum, named.length), approvers: named };
  const ofAnyone = { workspace: workspace.name, quorum: Math.min(quorum, reviewers.length), approvers: null };
  return [ofNamed, ...(ofAnyone.quorum > ofNamed.quorum ? [ofAnyone] : [])].filter(
    (requirement) => requirement.quorum > 0,
  );
}

/** Whoever meets all of `met` has also met all of `wanted`. */
export function implies(met: Requirement[], wanted: Requirement[]): boolean {
  return wanted.every(({ quorum, approvers, except }) =>
    met.some(
      (other) =>
        other.quorum >= quorum &&
        (!except || other.except === except) &&
        (!approvers || other.approvers?.every((id) => approvers.includes(id))),
    ),
  );
}

/** A rule for kill is pointless if force kill needs less approval. */
export function whyForceIsEasier(workspace: Rules): string | null {
  const askedFor = (verb: Verb): Requirement[] => {
    const { quorum, approvers } = ruleFor(workspace, verb);
    const named = [approvers, workspace.managers].find((ids) => ids.length > 0) ?? null;
    return quorum > 0 ? [{ workspace: workspace.name, quorum, approvers: named }] : [];
  };
  if (implies(askedFor("force-kill"), askedFor("kill"))) return null;
  return "Force kill is easier than kill here, so people can use it to get round the rule for kill.";
}
