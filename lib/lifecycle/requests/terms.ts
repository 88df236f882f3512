import { isDeepStrictEqual } from "node:util";
import type { Reader } from "@/db/database";
import type { AgentRow, UserRow } from "@/db/schema";
import type { Approval, Escalation, OperationOptions, Requirement, Verb } from "@/db/types";
import { destroysDisk } from "@/lib/lifecycle/runs/disk";
import { implies, possibleReviewers, requirementsOf, ruleFor } from "@/lib/model/approval-rules";
import { BUDGET_ACTOR } from "@/lib/model/budget";
import type { Context } from "@/lib/runtime/runtime";
import { personBehind } from "@/lib/store/owner";
import { allUsers } from "@/lib/store/users";
import { loadWorkspaces } from "@/lib/store/workspaces";
import { unique } from "@/lib/util/collections";
import { coverageOf } from "./coverage";

/** An approval, and the sentence that the log gives it. */
export interface Grant {
  approval: Approval;
  detail: string;
}

/** The approval that a verb needs. */
export interface Terms {
  /** Null if it must wait for approval. */
  grant: Grant | null;
  requirements: Requirement[];
  timeLimitMs: number;
  escalation: Escalation;
}

type VerbTerms = Omit<Terms, "escalation">;

async function requirementsFor(
  db: Reader,
  ctx: Context,
  verb: Verb,
  agents: AgentRow[],
  others: string[],
): Promise<Omit<VerbTerms, "grant">> {
  const affected = await loadWorkspaces(db, unique(agents.map(({ workspace }) => workspace)));
  const timeLimitMs = Math.min(
    ...affected.map(
      (workspace) => ruleFor(workspace, verb).timeLimitMs ?? ctx.runtime.config.limits.approval,
    ),
  );
  // An MCP client's request waits for a person even where its token's owner is the only one.
  if (others.length === 0 && ctx.userId && ctx.actor.type === "agent")
    return {
      timeLimitMs,
      requirements: affected.map(({ name }) => ({
        workspace: name,
        quorum: 1,
        approvers: [ctx.userId as string],
      })),
    };

  const least = ctx.actor.type === "agent" ? 1 : 0;
  const requirements = affected.flatMap((workspace) => {
    const { quorum, approvers } = ruleFor(workspace, verb);
    return requirementsOf(workspace, { quorum: Math.max(quorum, least), approvers }, others);
  });
  const foreign = affected.filter(({ name }) => ctx.workspace && name !== ctx.workspace);
  const sides =
    ctx.workspace && foreign.length > 0 ? [...(await loadWorkspaces(db, [ctx.workspace])), ...foreign] : [];
  for (const requirement of sides.flatMap((side) =>
    requirementsOf(side, { quorum: 1, approvers: [] }, others),
  ))
    if (!requirements.some((other) => isDeepStrictEqual(other, requirement))) requirements.push(requirement);
  return { timeLimitMs, requirements };
}

/**
 * An agent does what its owner tells it. So its request needs whatever approval the owner would need, from someone
 * other than the owner.
 */
async function withOwnersTerms(
  db: Reader,
  ctx: Context,
  verb: Verb,
  agents: AgentRow[],
  everyone: UserRow[],
  own: Omit<VerbTerms, "grant">,
): Promise<Omit<VerbTerms, "grant">> {
  const owner = ctx.actor.type === "agent" && agents.length > 0 && (await personBehind(db, ctx));
  if (!owner) return own;
  const asOwner: Context = { ...ctx, actor: { type: "person", ...owner }, userId: owner.id, workspace: null };
  const terms = await termsOfVerb(db, asOwner, verb, agents, everyone);
  if (terms.grant) return own;
  const owners = terms.requirements.map((requirement) => ({ ...requirement, except: owner.id }));
  const addsNothing = (requirement: Requirement): boolean =>
    implies(
      owners.filter(({ workspace }) => workspace === requirement.workspace),
      [requirement],
    );
  return {
    requirements: [...owners, ...own.requirements.filter((requirement) => !addsNothing(requirement))],
    timeLimitMs: Math.min(own.timeLimitMs, terms.timeLimitMs),
  };
}

async function termsOfVerb(
  db: Reader,
  ctx: Context,
  verb: Verb,
  agents: AgentRow[],
  everyone: UserRow[],
): Promise<VerbTerms> {
  const { actor } = ctx;
  const granted = (kind: Approval["kind"], detail: string, standingIds?: string[]): VerbTerms => ({
    grant: { approval: { kind, by: actor, standingIds }, detail },
    requirements: [],
    timeLimitMs: 0,
  });
  const others = possibleReviewers(everyone).filter((id) => id !== ctx.userId);
  if (actor.type === "system")
    return granted("standing", "Covered by a standing approval: the demo ends with the server.");
  if (actor.id === BUDGET_ACTOR.id && verb === "pause")
    return granted("not-needed", "A freeze at a budget's limit never waits for approval.");
  if (actor.type === "person" && others.length === 0)
    return granted("confirmation", `Confirmed by ${actor.name}, the sole operator.`);
  if (actor.type === "person" && verb === "pause")
    return granted("not-needed", "A person's pause never waits for approval.");

  const { uncovered, guests, used } = await coverageOf(db, ctx, verb, agents);
  const own = await requirementsFor(db, ctx, verb, uncovered, others);
  const { requirements, timeLimitMs } = await withOwnersTerms(
    db,
    ctx,
    verb,
    [...uncovered, ...guests],
    everyone,
    own,
  );
  if (requirements.length > 0) return { grant: null, requirements, timeLimitMs };
  if (used.length === 0) return granted("not-needed", `No rule asks for approval of this ${verb}.`);
  const reasons = used.map(({ reason }) => reason.replace(/\.$/, "")).join("; ");
  return granted(
    "standing",
    `Covered by a standing approval: ${reasons}.`,
    used.map(({ id }) => id),
  );
}

function allOf(own: VerbTerms, implied: VerbTerms[]): VerbTerms {
  const waiting = [own, ...implied].filter(({ grant }) => !grant);
  if (waiting.length === 0) return own.grant?.approval.kind === "not-needed" ? (implied.at(-1) ?? own) : own;
  const requirements = waiting.flatMap((terms) => terms.requirements);
  return {
    grant: null,
    requirements: requirements.filter(
      (one, index) => requirements.findIndex((other) => isDeepStrictEqual(one, other)) === index,
    ),
    timeLimitMs: Math.min(...waiting.map(({ timeLimitMs }) => timeLimitMs)),
  };
}

/** Who must approve this verb on these agents, for this caller. It changes nothing, so previews use it too. */
export async function termsFor(
  db: Reader,
  ctx: Context,
  verb: Verb,
  agents: AgentRow[],
  options: OperationOptions,
): Promise<Terms> {
  const everyone = await allUsers(db);
  const terms = await termsOfVerb(db, ctx, verb, agents, everyone);
  const destroyed =
    verb === "pause" || verb === "hibernate"
      ? agents.filter((agent) => destroysDisk(ctx.runtime, agent, verb, options))
      : [];
  const stopped = verb === "pause" && options.stop ? agents : [];
  // A pause that stops also needs hibernate's approval, and a verb that destroys a disk also needs kill's.
  const implied = [
    ...(stopped.length > 0 ? [await termsOfVerb(db, ctx, "hibernate", stopped, everyone)] : []),
    ...(destroyed.length > 0 ? [await termsOfVerb(db, ctx, "kill", destroyed, everyone)] : []),
  ];
  if (implied.length > 0) return { ...allOf(terms, implied), escalation: "never" };
  if (verb !== "kill" || !options.escalate) return { ...terms, escalation: "never" };
  const force = await termsOfVerb(db, ctx, "force-kill", agents, everyone);
  return {
    ...terms,
    escalation: implies(terms.requirements, force.requirements) ? "covered" : "needs-approval",
  };
}
