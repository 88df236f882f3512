import { formatAmount, formatBudget } from "@/lib/model/budget";
import type { AgentView } from "@/lib/model/shapes/agents";
import { oneLine } from "@/lib/util/terminal-text";
import { UsageError } from "./flags";
import { print, yellow } from "./output";

export const BUDGET_EXAMPLES = `5usd, '$5' or "2M tokens"`;

/** The server reads a budget. Only here is it known that a shell may have eaten the `$5` of `$5` or `$50`. */
export function checkedBudget(given: string): string {
  if (!/^(0*|\.\d+)$/.test(given)) return given;
  throw new UsageError(
    `"${given}" is no budget. A shell takes $5 for a variable, unless it is in single quotes.`,
    `Write ${BUDGET_EXAMPLES}.`,
  );
}

export function printBudgetWarning({ budget }: AgentView): void {
  if (!budget?.warning) return;
  print(yellow(oneLine(`${budget.isEnforced ? "" : "Its budget cannot be enforced. "}${budget.warning}`)));
}

/** After `curfew set --budget`. */
export function printBudgetChange(agent: AgentView, isDryRun = false): void {
  const { name, budget, overBudget, phase, gate } = agent;
  const has = `${name} ${isDryRun ? "would have" : "has"}`;
  if (!budget) print(oneLine(`${has} no budget.`));
  else {
    const whose = budget.source === "policy" ? "its workspace's" : "a";
    const used = budget.used === null ? "" : `, and has used ${formatAmount(budget.unit, budget.used)}`;
    print(oneLine(`${has} ${whose} budget of ${formatBudget(budget)}${used}.`));
  }
  printBudgetWarning(agent);
  if (overBudget)
    print(
      yellow(
        oneLine(agent.alerts.find(({ kind }) => kind === "over-budget")?.detail ?? "It is over budget."),
      ),
    );
  else if (gate && phase === "paused" && !isDryRun)
    print("It is still paused. `curfew unpause` lets it go on.");
}
