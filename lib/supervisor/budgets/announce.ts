import type { Transaction } from "@/db/database";
import { type Account, isSpent, type Ledger, startOfToday } from "@/lib/lifecycle/budgets/ledger";
import { whyNoPause } from "@/lib/lifecycle/budgets/obstacles";
import { describeUse } from "@/lib/lifecycle/budgets/wording";
import { WARN_AT } from "@/lib/model/budget";
import type { Runtime } from "@/lib/runtime/runtime";
import { lastAnnounced } from "@/lib/store/budgets";
import { appendEvent } from "@/lib/store/log/append";
import { budgetContext } from "./freeze";

export function stageOf(account: Account): "budget.warned" | "budget.reached" | null {
  if (isSpent(account)) return "budget.reached";
  return account.used !== null && account.used / account.limit >= WARN_AT ? "budget.warned" : null;
}

/** Logs, and so notifies, that a budget is nearly or wholly used up. It says each once for each limit. */
export async function announceBudget(
  tx: Transaction,
  runtime: Runtime,
  account: Account,
  ledger: Ledger,
): Promise<void> {
  const { holder, workspace, key, unit, limit, used, source } = account;
  const type = stageOf(account);
  const since = holder ? undefined : startOfToday();
  if (!type || (await lastAnnounced(tx, { type, agentId: holder?.id ?? null, key, since }))) return;
  const isUnstoppable = holder !== null && whyNoPause(runtime, holder, ledger) !== null;
  await appendEvent(tx, budgetContext(runtime), {
    type,
    agent: holder ?? undefined,
    workspace,
    summary: `${describeUse(account)}.${isUnstoppable ? " Curfew cannot freeze it, so it runs on past the limit." : ""}`,
    data: { key, unit, limit, used, source },
  });
}
