import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Reader, Transaction } from "@/db/database";
import { type UserRow, type WorkspaceRow, workspaces } from "@/db/schema";
import { VERBS } from "@/db/types";
import {
  defaultRule,
  possibleReviewers,
  ruleFor,
  shortfallOf,
  whyForceIsEasier,
  whyUnsatisfiable,
} from "@/lib/model/approval-rules";
import { authorize } from "@/lib/model/authorize";
import { roleMay } from "@/lib/model/permissions";
import type { WorkspaceView } from "@/lib/model/shapes/settings";
import type { Context } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import { appendEvent } from "@/lib/store/log/append";
import { allUsers, getUser } from "@/lib/store/users";
import { knownWorkspaces, loadWorkspace, loadWorkspaces, storeWorkspace } from "@/lib/store/workspaces";
import { unique } from "@/lib/util/collections";
import { lifetime } from "@/lib/util/duration";
import { CurfewError } from "@/lib/util/errors";
import { formatDuration } from "@/lib/util/format";
import { label, parseInput, plainText, reasonText } from "@/lib/util/parse";

/** Names or ids. */
const people = z.array(plainText(320)).max(200);

const ruleSchema = z.strictObject({
  quorum: z.int().min(0).max(20),
  approvers: people.default([]),
  timeLimit: lifetime.nullish(),
});

/** What is left out stays as it is. A rule of null goes back to the default. */
export const workspaceSchema = z.strictObject({
  name: label,
  managers: people.optional(),
  rules: z.partialRecord(z.enum(VERBS), ruleSchema.nullable()).default({}),
  createOnly: z.boolean().default(false).describe("Refuse if the workspace exists, instead of changing it."),
  reason: reasonText,
});

export function viewWorkspace(row: WorkspaceRow, everyone: UserRow[]): WorkspaceView {
  const reviewers = possibleReviewers(everyone);
  const rules = VERBS.map((verb) => [
    verb,
    {
      ...ruleFor(row, verb),
      problem: whyUnsatisfiable(row, verb, reviewers),
      warning: verb === "force-kill" ? whyForceIsEasier(row) : null,
    },
  ]);
  return { ...row, rules: Object.fromEntries(rules) };
}

export async function listWorkspaces(
  ctx: Context,
): Promise<{ workspaces: WorkspaceView[]; defaultTimeLimitMs: number; next: null }> {
  authorize(ctx, "read the settings");
  const { db, config } = ctx.runtime;
  const names = await knownWorkspaces(db);
  const everyone = await allUsers(db);
  const views = (await loadWorkspaces(db, names)).map((row) => viewWorkspace(row, everyone));
  return { workspaces: views, defaultTimeLimitMs: config.limits.approval, next: null };
}

async function reviewerIds(db: Reader, named: string[]): Promise<string[]> {
  const ids: string[] = [];
  for (const who of named) {
    const { id, name, role } = await getUser(db, who);
    if (!roleMay(role, "review requests"))
      throw new CurfewError(
        "FAILED_PRECONDITION",
        `${name} has the ${role} role, which cannot approve.`,
        "Make them an approver first.",
      );
    ids.push(id);
  }
  return unique(ids).sort();
}

function describeChanges(before: WorkspaceRow, after: WorkspaceRow, everyone: UserRow[]): string[] {
  const namesOf = (ids: string[]): string =>
    everyone
      .filter(({ id }) => ids.includes(id))
      .map(({ name }) => name)
      .join(", ");
  const rules = VERBS.filter((verb) => !isDeepStrictEqual(ruleFor(before, verb), ruleFor(after, verb))).map(
    (verb) => {
      const { quorum, approvers, timeLimitMs } = ruleFor(after, verb);
      const from = approvers.length > 0 ? ` of ${namesOf(approvers)}` : "";
      return `${verb} needs ${quorum === 0 ? "no approval" : `approval by ${quorum}${from}`}${timeLimitMs ? ` within ${formatDuration(timeLimitMs)}` : ""}`;
    },
  );
  if (isDeepStrictEqual(before.managers, after.managers)) return rules;
  return [
    after.managers.length > 0 ? `it is managed by ${namesOf(after.managers)}` : "it has no managers",
    ...rules,
  ];
}

/** Pending requests keep the rules that they were made under. */
export function saveWorkspace(ctx: Context, input: unknown): Promise<{ workspace: WorkspaceView }> {
  authorize(ctx, "change the settings");
  const { name, managers, rules, createOnly, reason } = parseInput(workspaceSchema, input);
  return writeFor(ctx, async (tx) => {
    if (createOnly && (await knownWorkspaces(tx)).includes(name))
      throw new CurfewError(
        "CONFLICT",
        `There is already a workspace ${name}.`,
        "Choose another name, or change that one in Settings.",
      );
    const before = await loadWorkspace(tx, name);
    const after = {
      ...before,
      managers: managers ? await reviewerIds(tx, managers) : before.managers,
      rules: { ...before.rules },
    };
    for (const verb of VERBS.filter((verb) => rules[verb] !== undefined)) {
      const rule = rules[verb];
      after.rules[verb] = rule
        ? {
            quorum: rule.quorum,
            approvers: await reviewerIds(tx, rule.approvers),
            timeLimitMs: rule.timeLimit ?? null,
          }
        : defaultRule(verb);
    }
    const everyone = await allUsers(tx);
    const workspace = viewWorkspace(after, everyone);
    const reviewers = possibleReviewers(everyone);
    // A rule that lost its approvers earlier must not stand in the way of mending it, or another.
    const worsened = VERBS.find(
      (verb) => shortfallOf(after, verb, reviewers) > shortfallOf(before, verb, reviewers),
    );
    if (worsened)
      throw new CurfewError(
        "FAILED_PRECONDITION",
        `Nobody could satisfy that rule. ${workspace.rules[worsened].problem}`,
        "Ask for fewer approvals, or name more people.",
      );

    await storeWorkspace(tx, after);
    await appendEvent(tx, ctx, {
      type: "workspace.changed",
      workspace: name,
      reason,
      summary: `Saved workspace ${name}: ${describeChanges(before, after, everyone).join("; ") || "no rule changed"}.`,
      data: { managers: after.managers, rules: after.rules },
    });
    return { workspace };
  });
}

/** Takes someone who can no longer approve out of every list of managers and approvers. */
export async function removeApprover(tx: Transaction, ctx: Context, user: UserRow): Promise<void> {
  const without = (ids: string[]): string[] => ids.filter((id) => id !== user.id);
  for (const row of await tx.select().from(workspaces)) {
    const rules = Object.entries(row.rules).map(([verb, rule]) => [
      verb,
      { ...rule, approvers: without(rule.approvers) },
    ]);
    const changed = { ...row, managers: without(row.managers), rules: Object.fromEntries(rules) };
    if (isDeepStrictEqual(changed, row)) continue;
    await storeWorkspace(tx, changed);
    await appendEvent(tx, ctx, {
      type: "workspace.changed",
      workspace: row.name,
      summary: `${user.name} no longer approves for workspace ${row.name}.`,
      data: { managers: changed.managers, rules: changed.rules },
    });
  }
}
