import type { Reader, Transaction } from "@/db/database";
import type { AgentRow } from "@/db/schema";
import { type Accounts, isSpent, type SpentAccount } from "@/lib/lifecycle/budgets/ledger";
import { whyNoPause } from "@/lib/lifecycle/budgets/obstacles";
import { describeUse } from "@/lib/lifecycle/budgets/wording";
import { recordBatch } from "@/lib/lifecycle/requests/record";
import { BUDGET_ACTOR } from "@/lib/model/budget";
import { DEFAULT_OPTIONS } from "@/lib/model/default-options";
import { currentStep } from "@/lib/model/progress";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { holdingOperation, latestApprovedOperation } from "@/lib/store/operations";
import { reachOf } from "@/lib/store/subtree";
import { allDone } from "@/lib/util/batched";
import { groupBy } from "@/lib/util/collections";

// How long to wait before freezing an agent again that runs on with its gate set, so that the log is not flooded.
const AFTER_THAW_MS = 3000;
const AFTER_FAILURE_MS = 60_000;

interface Overrun {
  agent: AgentRow;
  account: SpentAccount;
}

export function budgetContext(runtime: Runtime): Context {
  const actor = BUDGET_ACTOR;
  return { runtime, actor, role: null, userId: null, expiresAt: null, workspace: null, channel: "policy" };
}

/** A pause would supersede a stop that is under way. Only one that waits for a person could let the agent spend on. */
async function mayFreezeNow(db: Reader, agent: AgentRow): Promise<boolean> {
  const holder = await holdingOperation(db, agent.id);
  if (holder) {
    const blocker = holder.status === "blocked" && currentStep(holder.steps)?.blockedOn;
    return blocker === "work" || blocker === "loss";
  }
  const last = agent.gate && (await latestApprovedOperation(db, agent.id));
  if (last?.actor.id !== BUDGET_ACTOR.id || !last.endedAt) return true;
  return Date.now() - last.endedAt.getTime() > (last.status === "failed" ? AFTER_FAILURE_MS : AFTER_THAW_MS);
}

/** Those of these agents that run past a budget, and can be frozen now. */
export async function findOverruns(
  db: Reader,
  runtime: Runtime,
  accounts: Accounts,
  agents: AgentRow[],
): Promise<Overrun[]> {
  const overruns = agents.flatMap((agent) => {
    // The widest, so that a tree is frozen in one batch, and one unpause brings it back.
    const account = agent.phase === "running" && accounts.over(agent).findLast(isSpent);
    return account && !whyNoPause(runtime, agent, accounts.ledger) ? [{ agent, account }] : [];
  });
  const isDue = await allDone(overruns.map(({ agent }) => mayFreezeNow(db, agent)));
  return overruns.filter((_, index) => isDue[index]);
}

/** One batch of pauses for each budget. */
export async function freezeOverruns(tx: Transaction, runtime: Runtime, overruns: Overrun[]): Promise<void> {
  for (const [account, group] of groupBy(overruns, (overrun) => overrun.account)) {
    const named = group.map(({ agent }) => agent);
    const below = (await reachOf(tx, "pause", named)).agents.slice(named.length);
    await recordBatch(tx, budgetContext(runtime), named, {
      verb: "pause",
      reason: `${describeUse(account)}.`,
      options: DEFAULT_OPTIONS,
      // They are asleep, or a pause would stop them and could lose their work.
      except: below.map(({ id }) => id),
    });
  }
}
