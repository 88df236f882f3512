import type { AgentRow } from "@/db/schema";
import { type Accounts, isSpent, loadAccounts, type SpentAccount } from "@/lib/lifecycle/budgets/ledger";
import { noPriceFor, unpricedModelsOf, whyNotEnforced } from "@/lib/lifecycle/budgets/obstacles";
import { describeUse } from "@/lib/lifecycle/budgets/wording";
import { BUDGET_ACTOR } from "@/lib/model/budget";
import type { BudgetView, OverBudgetView } from "@/lib/model/shapes/budget";
import type { Alert } from "@/lib/model/shapes/spend";
import type { Runtime } from "@/lib/runtime/runtime";
import { lastAnnounced } from "@/lib/store/budgets";

export interface BudgetFields {
  budget: BudgetView | null;
  overBudget: OverBudgetView | null;
  alerts: Alert[];
}

function viewBudget(runtime: Runtime, accounts: Accounts, agent: AgentRow): BudgetView | null {
  const [account] = accounts.heldBy(agent);
  if (!account) return null;
  const { unit, limit, used, spend } = account;
  const obstacle = whyNotEnforced(runtime, agent, unit, spend, accounts.ledger);
  const unpriced = unit === "usd" && spend?.isEstimate ? unpricedModelsOf(runtime, agent) : [];
  const gap = unpriced.length > 0 ? `A part of what it uses is not counted. ${noPriceFor(unpriced)}` : null;
  return {
    unit,
    limit,
    used,
    source: account.source === "agent" ? "agent" : "policy",
    isEnforced: obstacle === null,
    warning: obstacle ?? gap,
  };
}

/** Makes a function that gives the budget's part of each of these agents' views. */
export async function loadBudgetFields(
  runtime: Runtime,
  rows: AgentRow[],
): Promise<(agent: AgentRow) => BudgetFields> {
  const accounts = await loadAccounts(runtime.db, runtime, rows);
  const spentOf = (agent: AgentRow): SpentAccount | undefined =>
    agent.phase === "terminated" ? undefined : accounts.over(agent).find(isSpent);
  const frozenAt = ({ gate }: AgentRow): string | null => (gate?.by.id === BUDGET_ACTOR.id ? gate.at : null);
  const reachedAt = new Map<string, Date | null>();
  for (const agent of rows) {
    const spent = !agent.endedAt && !frozenAt(agent) && spentOf(agent);
    if (!spent || reachedAt.has(spent.key)) continue;
    const { key, holder } = spent;
    const since = holder ? undefined : accounts.ledger.day;
    reachedAt.set(
      key,
      await lastAnnounced(runtime.db, { type: "budget.reached", agentId: holder?.id ?? null, key, since }),
    );
  }
  return (agent) => {
    const budget = viewBudget(runtime, accounts, agent);
    const spent = spentOf(agent);
    if (!spent) return { budget, overBudget: null, alerts: [] };
    const { unit, limit, used, source, holder, key } = spent;
    // One that was asleep when its limit was lowered has no time of its own.
    const since = frozenAt(agent) ?? (reachedAt.get(key) ?? agent.runStartedAt).toISOString();
    return {
      budget,
      overBudget: { unit, limit, used, source, holder: holder && { id: holder.id, name: holder.name } },
      alerts: agent.endedAt
        ? []
        : [{ kind: "over-budget", detail: `${describeUse(spent)}.`, since, until: null }],
    };
  };
}
