import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Transaction } from "@/db/database";
import type { AgentRow } from "@/db/schema";
import type { Budget } from "@/db/types";
import { authorize } from "@/lib/model/authorize";
import { formatBudget } from "@/lib/model/budget";
import type { AgentView } from "@/lib/model/shapes/agents";
import type { Context } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import { getAgent, requireFreeName, updateAgent } from "@/lib/store/agents";
import { appendEvent } from "@/lib/store/log/append";
import { renameAgent } from "@/lib/store/names";
import { budgetInput } from "@/lib/use-cases/budgets/input";
import { label, parseInput, reasonText } from "@/lib/util/parse";
import { viewOneAgent } from "./view";

export const changeSchema = z
  .strictObject({
    name: label.optional(),
    budget: z
      .preprocess((given) => (given === "none" ? null : given), budgetInput.nullable())
      .optional()
      .describe('Such as $5, 5usd or "2M tokens". Null or "none" removes it.'),
    reason: reasonText,
    dryRun: z.boolean().default(false),
  })
  .refine(({ name, budget }) => name !== undefined || budget !== undefined, "Give a name or a budget");

async function setBudget(
  tx: Transaction,
  ctx: Context,
  agent: AgentRow,
  budget: Budget | null,
  reason: string | null,
): Promise<void> {
  const earlier = agent.budget;
  if (isDeepStrictEqual(earlier, budget)) return;
  await updateAgent(tx, agent.id, { budget });
  const was = earlier ? ` It was ${formatBudget(earlier)}.` : "";
  await appendEvent(tx, ctx, {
    type: "budget.changed",
    agent,
    reason,
    summary: `${budget ? `Set its budget to ${formatBudget(budget)}` : "Removed its budget"}.${was}`,
    data: { budget, earlier },
  });
}

/** What is left out stays as it was. Once it is given a name, that no longer follows its session or its window. */
export async function changeAgent(ctx: Context, id: string, input: unknown): Promise<{ agent: AgentView }> {
  authorize(ctx, Object.hasOwn(Object(input), "budget") ? "set budgets" : "rename agents");
  const { name, budget, reason, dryRun } = parseInput(changeSchema, input);
  if (name !== undefined) authorize(ctx, "rename agents");
  const changed = await writeFor(ctx, async (tx) => {
    const agent = await getAgent(tx, id);
    if (name !== undefined && name !== agent.name) await requireFreeName(tx, { ...agent, name });
    if (!dryRun && budget !== undefined) await setBudget(tx, ctx, agent, budget, reason);
    if (!dryRun && name !== undefined) await renameAgent(tx, ctx, agent, { name, foundName: null, reason });
    return { ...agent, name: name ?? agent.name, budget: budget === undefined ? agent.budget : budget };
  });
  return { agent: await viewOneAgent(ctx.runtime, changed) };
}
