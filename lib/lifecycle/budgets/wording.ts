import type { AgentRow } from "@/db/schema";
import { formatAmount, formatBudget, higherBudget } from "@/lib/model/budget";
import { shellJoin } from "@/lib/util/shell";
import type { Account } from "./ledger";

/** "fix-auth has used $5.02 of its budget of $5.00" */
export function describeUse(account: Account): string {
  const { unit, used, source, holder, workspace } = account;
  const [amount, limit] = [formatAmount(unit, used ?? 0), formatBudget(account)];
  if (!holder) return `The workspace ${workspace} has used ${amount} of its daily budget of ${limit}`;
  const whose =
    source === "policy" ? `the ${limit} that ${workspace} allows each agent` : `its budget of ${limit}`;
  return `${holder.name} has used ${amount} of ${whose}`;
}

function targetOf({ id, name, endedAt, workspace, kind }: AgentRow): string {
  return endedAt || workspace !== "default" || kind === "service" ? `id:${id}` : name;
}

export function howToRaise(account: Account): string {
  const { holder, unit } = account;
  if (!holder)
    return "Ask an admin to raise the daily budget in Settings, under Policies, or wait for tomorrow.";
  const more = higherBudget(account).limit;
  const budget = unit === "usd" ? `${more}usd` : `${more} tokens`;
  return `Raise the budget first, as in: ${shellJoin(["curfew", "set", targetOf(holder), "--budget", budget])}`;
}
