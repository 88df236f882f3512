import type { TemplateRow } from "@/db/schema";
import type { AgentBudget, Budget } from "@/db/types";
import { formatBudget } from "@/lib/model/budget";
import type { Context } from "@/lib/runtime/runtime";
import { CurfewError } from "@/lib/util/errors";

/** A person may replace a template's budget, as they could a moment later. An agent may only lower it. */
export function budgetAtSpawn(
  { actor }: Context,
  asked: Budget | undefined,
  template: TemplateRow | null,
): AgentBudget | null {
  const preset = template?.budget ?? null;
  if (!asked || actor.type !== "agent") return asked ?? preset;
  if (!preset) return { ...asked, isFromAgent: true };
  if (asked.unit === preset.unit && asked.limit <= preset.limit) return asked;
  throw new CurfewError(
    "PERMISSION_DENIED",
    `The template ${template?.name} has a budget of ${formatBudget(preset)}, which an agent may only lower.`,
    "Leave out the budget, or give a lower one in the same unit.",
  );
}
