import type { Reader } from "@/db/database";
import type { AgentRow } from "@/db/schema";
import type { Budget, Policies } from "@/db/types";
import { ruleFor } from "@/lib/model/approval-rules";
import { usedOf } from "@/lib/model/budget";
import type { Spend } from "@/lib/model/shapes/spend";
import { isSpared } from "@/lib/model/spared";
import { sumSpend } from "@/lib/model/spend";
import { spendBelow, spendOf } from "@/lib/runtime/meters/readings";
import type { Runtime } from "@/lib/runtime/runtime";
import { getAgent } from "@/lib/store/agents";
import { allWorkspaces, storedUsageOf, type WorkspaceUsage } from "@/lib/store/budgets";
import { type Descendant, descendantsWithUsage } from "@/lib/store/spend";
import { allDone } from "@/lib/util/batched";
import { unique } from "@/lib/util/collections";

/** One budget, and how much of it is gone. */
export interface Account extends Budget {
  source: "agent" | "policy" | "day";
  /** The top of the tree that it covers. Null for a workspace's day. */
  holder: AgentRow | null;
  workspace: string;
  spend: Spend | null;
  used: number | null;
  /** The same for as long as the budget and its limit are. */
  key: string;
}

export type SpentAccount = Account & { used: number };

/** What is stored about the budgets over some agents. It holds until the next write, or the end of the day. */
export interface Ledger {
  /** The agents, and their ancestors. */
  agents: Map<string, AgentRow>;
  policies: Map<string, Policies>;
  /** The workspaces where a hibernate needs approval. */
  guarded: Set<string>;
  descendants: Descendant[];
  day: Date;
  /** Only for workspaces with a daily budget. */
  usageToday: Map<string, WorkspaceUsage[]>;
  isEmpty: boolean;
}

export function startOfToday(): Date {
  return new Date(new Date().setHours(0, 0, 0, 0));
}

export function isSpent(account: Account): account is SpentAccount {
  return account.used !== null && account.used >= account.limit;
}

/** A person's budget for an agent replaces the policy's. One that an agent gave it only adds a limit. */
function budgetsOf(agent: AgentRow, policies: Policies = {}): [Account["source"], Budget][] {
  const { budget } = agent;
  const policy = isSpared(agent) || (budget && !budget.isFromAgent) ? undefined : policies.budget;
  const budgets: [Account["source"], Budget][] = budget ? [["agent", budget]] : [];
  return policy ? [...budgets, ["policy", policy]] : budgets;
}

async function withAncestors(db: Reader, rows: AgentRow[]): Promise<Map<string, AgentRow>> {
  const known = new Map<string, AgentRow>();
  for (let level = rows; level.length > 0; ) {
    for (const agent of level) known.set(agent.id, agent);
    const missing = level.flatMap(({ parentId }) => (parentId && !known.has(parentId) ? [parentId] : []));
    level = await allDone(unique(missing).map((id) => getAgent(db, id)));
  }
  return known;
}

interface Extras {
  /** A workspace to cover although none of the agents is in it. */
  workspace?: string;
  /** For a preview: that workspace's policies, as if these were on. */
  assume?: Policies;
}

/** It takes a transaction too. */
export async function loadLedger(
  db: Reader,
  rows: AgentRow[],
  { workspace, assume }: Extras = {},
): Promise<Ledger> {
  const configured = await allWorkspaces(db, null);
  const policies = new Map(configured.map((row) => [row.name, row.policies]));
  if (workspace && assume) policies.set(workspace, { ...policies.get(workspace), ...assume });
  const agents = await withAncestors(db, rows);
  const holders = [...agents.values()]
    .filter((agent) => budgetsOf(agent, policies.get(agent.workspace)).length > 0)
    .map(({ id }) => id);
  const day = startOfToday();
  const daily = unique([...rows.map((agent) => agent.workspace), ...(workspace ? [workspace] : [])]).filter(
    (name) => policies.get(name)?.["daily-budget"],
  );
  const usage = await allDone(daily.map((name) => storedUsageOf(db, { workspace: name, since: day })));
  return {
    agents,
    policies,
    guarded: new Set(
      configured.filter((row) => ruleFor(row, "hibernate").quorum > 0).map(({ name }) => name),
    ),
    descendants: holders.length > 0 ? await descendantsWithUsage(db, holders) : [],
    day,
    usageToday: new Map(daily.map((name, index) => [name, usage[index] ?? []])),
    isEmpty: holders.length === 0 && daily.length === 0,
  };
}

/** A ledger with the latest that has been counted. It reads no table, and sums each budget once. */
export class Accounts {
  private readonly below: (agentId: string) => Spend | null;
  private readonly held = new Map<string, Account[]>();
  private readonly days = new Map<string, Account>();

  constructor(
    private readonly runtime: Runtime,
    readonly ledger: Ledger,
  ) {
    this.below = spendBelow(runtime, ledger.descendants);
  }

  /** The budgets for the tree that this agent is the top of, its own first. */
  heldBy(holder: AgentRow): Account[] {
    const { id, workspace } = holder;
    const accounts =
      this.held.get(id) ??
      budgetsOf(holder, this.ledger.policies.get(workspace)).map(([source, { unit, limit }]) => {
        const spend = sumSpend([spendOf(this.runtime, holder), this.below(id)]);
        const key = `${id} ${limit} ${unit}`;
        return { unit, limit, source, holder, workspace, spend, used: usedOf(unit, spend), key };
      });
    this.held.set(id, accounts);
    return accounts;
  }

  dayOf(workspace: string): Account[] {
    const budget = this.ledger.policies.get(workspace)?.["daily-budget"];
    if (!budget) return [];
    const account = this.days.get(workspace) ?? this.openDay(workspace, budget);
    this.days.set(workspace, account);
    return [account];
  }

  /** Its own budgets and its ancestors', ended ones too. Like a verb, none reaches past a service or a protected agent. */
  ofLineage(agent: AgentRow): Account[] {
    const parent = isSpared(agent) ? undefined : this.ledger.agents.get(agent.parentId ?? "");
    return [...this.heldBy(agent), ...(parent ? this.ofLineage(parent) : [])];
  }

  /** Every budget that can stop this agent, the nearest first. */
  over(agent: AgentRow): Account[] {
    return [...this.ofLineage(agent), ...(isSpared(agent) ? [] : this.dayOf(agent.workspace))];
  }

  private openDay(workspace: string, { unit, limit }: Budget): Account {
    const { meters } = this.runtime;
    const { day, usageToday } = this.ledger;
    const unsaved = meters
      .ids()
      .flatMap((id) => meters.find(id) ?? [])
      .filter((meter) => meter.workspace === workspace)
      .flatMap((meter) => [...meter.unsaved.rows.values()])
      .filter(({ at }) => at >= day);
    const spend = sumSpend(
      [...(usageToday.get(workspace) ?? []), ...unsaved].map((row) =>
        meters.prices.spendOfModel(row.model, row),
      ),
    );
    const key = `${workspace} ${day.toISOString()} ${limit} ${unit}`;
    return { unit, limit, source: "day", holder: null, workspace, spend, used: usedOf(unit, spend), key };
  }
}

export async function loadAccounts(
  db: Reader,
  runtime: Runtime,
  rows: AgentRow[],
  extras?: Extras,
): Promise<Accounts> {
  return new Accounts(runtime, await loadLedger(db, rows, extras));
}
