import { z } from "zod";
import { LOOP_ACTIONS, POLICY_NAMES, type Policies, type PolicyLimit, type PolicyName } from "@/db/types";
import { authorize } from "@/lib/model/authorize";
import { DEFAULT_OPTIONS } from "@/lib/model/default-options";
import { POLICIES, type PolicyDefinition } from "@/lib/model/policies";
import type { PolicyPreview } from "@/lib/model/shapes/settings";
import type { Context } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import { countRunning } from "@/lib/store/cap";
import { appendEvent } from "@/lib/store/log/append";
import { reachOf } from "@/lib/store/subtree";
import { loadWorkspace, storeWorkspace } from "@/lib/store/workspaces";
import { budgetInput } from "@/lib/use-cases/budgets/input";
import { approvalOutlook } from "@/lib/use-cases/operations/impact";
import { lifetime } from "@/lib/util/duration";
import { plural } from "@/lib/util/format";
import { label, parseInput, reasonText } from "@/lib/util/parse";
import { assess, policyContext } from "./assess";
import { previewBudget } from "./budget-preview";

const SIZE = /^(\d{1,6}(?:\.\d+)?) ?([kmgt])i?b?$/i;

const LIMIT_READERS: Record<PolicyDefinition["unit"], z.ZodType<PolicyLimit>> = {
  budget: budgetInput,
  action: z.enum(LOOP_ACTIONS, "must be interrupt or pause"),
  duration: lifetime,
  size: z
    .string("must be a size with a unit, such as 500 MB or 4 GB")
    .trim()
    .regex(SIZE, "must be a size with a unit, such as 500 MB or 4 GB")
    .transform((text) => {
      const [, amount, unit = ""] = text.toLowerCase().match(SIZE) ?? [];
      return Math.round(Number(amount) * 1024 ** ("kmgt".indexOf(unit) + 1));
    })
    .refine((bytes) => bytes > 0, "must be above nothing"),
  count: z.preprocess(
    String,
    z
      .string()
      .trim()
      .regex(/^\d{1,6}$/, "must be a whole number")
      .transform(Number),
  ),
};

const limit = z
  .union([z.string().max(100), z.number()], "must be given, such as 30m, 4 GB or 20")
  .describe('Such as 30m, 4 GB, 20, $5 or "2M tokens". For looping: interrupt or pause.');
export const policyPreviewSchema = z.object({ workspace: label, policy: z.enum(POLICY_NAMES), limit });
export const policySchema = z.strictObject({
  ...policyPreviewSchema.shape,
  limit: limit.nullable().describe("Null turns it off."),
  reason: reasonText,
});

function readLimit(policy: PolicyName, given: unknown): PolicyLimit {
  return parseInput(z.object({ limit: LIMIT_READERS[POLICIES[policy].unit] }), {
    limit: given,
  }).limit;
}

function isBudgetPolicy(policy: PolicyName): policy is "budget" | "daily-budget" {
  return POLICIES[policy].unit === "budget";
}

export async function previewPolicy(ctx: Context, input: unknown): Promise<{ preview: PolicyPreview }> {
  authorize(ctx, "read the settings");
  const { runtime } = ctx;
  const { workspace, policy, limit: given } = parseInput(policyPreviewSchema, input);
  const [limit, { verb }] = [readLimit(policy, given), POLICIES[policy]];
  if (isBudgetPolicy(policy) && typeof limit === "object")
    return { preview: (await previewBudget(runtime, workspace, policy, limit)).preview };
  if (!verb) {
    const running = await countRunning(runtime.db, workspace);
    const room = Number(limit) - running;
    const effect =
      room > 0
        ? `${room} more could start.`
        : "The next spawn or wake would be refused. None would be stopped.";
    return { preview: { limit, summary: `${plural(running, "agent")} running. ${effect}`, agents: [] } };
  }

  const findings = await assess(runtime, workspace, policy, limit);
  const due = findings.filter(({ exemption }) => !exemption).map(({ agent }) => agent);
  // An interrupt is no verb: it reaches no child, and like a key it needs no approval.
  const isVerb = limit !== "interrupt";
  const reached = isVerb ? (await reachOf(runtime.db, verb, due)).agents : due;
  const { waitingFor } = await approvalOutlook(
    policyContext(runtime, policy),
    verb,
    reached,
    DEFAULT_OPTIONS,
  );
  const action = !isVerb ? limit : waitingFor ? `ask ${waitingFor} to approve a ${verb} of` : verb;
  const agents = await Promise.all(
    findings.map(async ({ agent, why, exemption }) => ({
      id: agent.id,
      name: agent.name,
      why,
      exemption,
      children:
        exemption || !isVerb
          ? []
          : (await reachOf(runtime.db, verb, [agent])).agents.slice(1).map(({ name }) => name),
    })),
  );
  return {
    preview: {
      limit,
      agents,
      summary:
        due.length > 0
          ? `Right now it would ${action} ${plural(reached.length, "agent")}.`
          : "Right now it would do nothing.",
    },
  };
}

export async function setPolicy(
  ctx: Context,
  input: unknown,
): Promise<{ policies: Policies; warning?: string }> {
  authorize(ctx, "change the settings");
  const { workspace, policy, limit: given, reason } = parseInput(policySchema, input);
  const limit = given === null ? undefined : readLimit(policy, given);
  const { title, describe } = POLICIES[policy];
  const { warning } =
    isBudgetPolicy(policy) && typeof limit === "object"
      ? await previewBudget(ctx.runtime, workspace, policy, limit)
      : { warning: null };
  return writeFor(ctx, async (tx) => {
    const row = await loadWorkspace(tx, workspace);
    const policies = { ...row.policies, [policy]: limit };
    await storeWorkspace(tx, { ...row, policies });
    const summary =
      limit === undefined
        ? `Turned the ${title.toLowerCase()} policy off in ${workspace}.`
        : `Set a policy in ${workspace}: ${describe(limit)}.`;
    await appendEvent(tx, ctx, {
      type: "policy.changed",
      workspace,
      reason,
      summary,
      data: { policy, limit: limit ?? null },
    });
    return { policies, ...(warning && { warning }) };
  });
}
