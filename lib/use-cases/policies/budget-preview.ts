import type { AgentRow } from "@/db/schema";
import type { Budget } from "@/db/types";
import { type Account, isSpent, loadAccounts } from "@/lib/lifecycle/budgets/ledger";
import { whyNoPause, whyNotEnforced } from "@/lib/lifecycle/budgets/obstacles";
import { presentAgents } from "@/lib/lifecycle/runs/present";
import { formatAmount, usedOf } from "@/lib/model/budget";
import type { PolicyPreview } from "@/lib/model/shapes/settings";
import { whySpared } from "@/lib/model/spared";
import { spendOf } from "@/lib/runtime/meters/readings";
import type { Runtime } from "@/lib/runtime/runtime";
import { asClause, plural } from "@/lib/util/format";

type Line = Pick<PolicyPreview["agents"][number], "why" | "exemption">;

function whyExempt(agent: AgentRow): string {
  return whySpared(agent) ?? "it has a budget of its own";
}

function whyOver(agent: AgentRow, { holder, unit, used }: Account): string {
  if (!holder) return "is running";
  const amount = formatAmount(unit, used ?? 0);
  return holder.id === agent.id ? `has used ${amount}` : `is below ${holder.name}, which has used ${amount}`;
}

/** Whom a budget policy would freeze now, and whom it never could. `warning` counts the latter. */
export async function previewBudget(
  runtime: Runtime,
  workspace: string,
  policy: "budget" | "daily-budget",
  limit: Budget,
): Promise<{ preview: PolicyPreview; warning: string | null }> {
  const { unit } = limit;
  const running = (await presentAgents(runtime)).filter(
    (agent) => agent.workspace === workspace && agent.phase === "running",
  );
  const accounts = await loadAccounts(runtime.db, runtime, running, {
    workspace,
    assume: { [policy]: limit },
  });
  const [day] = policy === "daily-budget" ? accounts.dayOf(workspace) : [];
  let unenforced = 0;

  function lineFor(agent: AgentRow): Line | null {
    const own = spendOf(runtime, agent);
    const covering = accounts.over(agent).filter(({ source }) => source === (day ? "day" : "policy"));
    if (covering.length === 0) {
      const used = usedOf(unit, own) ?? 0;
      const why = day ? "is running" : `has used ${formatAmount(unit, used)}`;
      return (day ? isSpent(day) : used >= limit.limit) ? { why, exemption: whyExempt(agent) } : null;
    }
    const spent = covering.find(isSpent);
    if (spent && !whyNoPause(runtime, agent, accounts.ledger))
      return { why: whyOver(agent, spent), exemption: null };
    const obstacle = whyNotEnforced(runtime, agent, unit, own, accounts.ledger);
    if (!obstacle) return null;
    unenforced++;
    return { why: spent ? whyOver(agent, spent) : "is running", exemption: asClause(obstacle) };
  }

  const agents = running.flatMap((agent) => {
    const line = lineFor(agent);
    return line ? [{ id: agent.id, name: agent.name, ...line, children: [] }] : [];
  });
  const due = agents.filter(({ exemption }) => !exemption).length;
  const warning = unenforced > 0 ? `It cannot be enforced for ${plural(unenforced, "running agent")}.` : null;
  const summary = [
    day && day.used !== null && `${formatAmount(unit, day.used)} used today.`,
    `Right now it would ${due > 0 ? `freeze ${plural(due, "agent")}` : "do nothing"}.`,
    warning,
  ];
  return { preview: { limit, agents, summary: summary.filter(Boolean).join(" ") }, warning };
}
