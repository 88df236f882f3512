import { eq } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { type AgentRow, agents } from "@/db/schema";
import {
  type Account,
  Accounts,
  type Ledger,
  loadAccounts,
  loadLedger,
  startOfToday,
} from "@/lib/lifecycle/budgets/ledger";
import { presentAgents } from "@/lib/lifecycle/runs/present";
import { isLive } from "@/lib/model/phases";
import type { Runtime } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { unique } from "@/lib/util/collections";
import { announceBudget, stageOf } from "./announce";
import { findOverruns, freezeOverruns } from "./freeze";

/** Other replicas' counts, and the end of a wait to try again, come with no signal. */
const LOOK_ANYWAY_MS = 1000;
const SHARE_MS = 500;

const newsOf = (account: Account): string => `${stageOf(account)} ${account.key}`;

function accountsOver(accounts: Accounts, rows: AgentRow[]): Account[] {
  return unique(rows.flatMap((agent) => accounts.over(agent)));
}

function runningAgents(db: Reader): Promise<AgentRow[]> {
  return db.select().from(agents).where(eq(agents.phase, "running")).orderBy(agents.seq);
}

/** Warns of budgets and freezes at them. Whichever replica sees a limit crossed acts for all, so none waits for another. */
class BudgetKeeper {
  private kept: { revision: number; live: AgentRow[]; ledger: Ledger } | null = null;
  private announced = new Set<string>();
  private hasCounted = false;
  private lookedAt = 0;
  private sharedAt = 0;

  constructor(private readonly runtime: Runtime) {
    runtime.meters.onCounted(() => {
      this.hasCounted = true;
    });
  }

  async pass(): Promise<void> {
    const { runtime } = this;
    const hasNews = this.hasCounted || this.kept?.revision !== runtime.changes.revision;
    if (!hasNews && performance.now() - this.lookedAt < LOOK_ANYWAY_MS) return;
    this.hasCounted = false;
    this.lookedAt = performance.now();
    const { live, ledger } = await this.load();
    if (ledger.isEmpty) return;
    const accounts = new Accounts(runtime, ledger);
    const news = accountsOver(accounts, live).filter(stageOf).map(newsOf);
    this.announced = new Set(news.filter((one) => this.announced.has(one)));
    const overruns = await findOverruns(runtime.db, runtime, accounts, live);
    if (overruns.length > 0 || news.some((one) => !this.announced.has(one))) await this.act(live);
    else if (ledger.usageToday.size > 0) await this.share();
  }

  private async load(): Promise<{ live: AgentRow[]; ledger: Ledger }> {
    const { runtime, kept } = this;
    const { revision } = runtime.changes;
    if (kept?.revision === revision && +kept.ledger.day === +startOfToday()) return kept;
    const live = (await presentAgents(runtime)).filter(isLive);
    this.kept = { revision, live, ledger: await loadLedger(runtime.db, live) };
    return this.kept;
  }

  /** It decides afresh, while nothing is counted or stored: a budget may just have been raised. */
  private async act(live: AgentRow[]): Promise<void> {
    const { runtime } = this;
    const said = await runtime.meters.exclusively(async () => {
      // So that a restarted server, or another replica, refuses an unpause too.
      await runtime.meters.save();
      return write(runtime, async (tx) => {
        const running = await runningAgents(tx);
        const ids = new Set(running.map(({ id }) => id));
        const rows = [...running, ...live.filter(({ id }) => !ids.has(id))];
        const accounts = await loadAccounts(tx, runtime, rows);
        const due = accountsOver(accounts, rows).filter(
          (account) => stageOf(account) && !this.announced.has(newsOf(account)),
        );
        for (const account of due) await announceBudget(tx, runtime, account, accounts.ledger);
        await freezeOverruns(tx, runtime, await findOverruns(tx, runtime, accounts, running));
        return due.map(newsOf);
      });
    });
    for (const one of said) this.announced.add(one);
    runtime.supervisor.advanceSoon();
  }

  /** Replicas learn of each other's part of a workspace's day from the database, so it cannot wait for the usual save. */
  private async share(): Promise<void> {
    const { meters, replicas } = this.runtime;
    if (replicas.peers.length === 0 || meters.unsavedCount === 0) return;
    if (performance.now() - this.sharedAt < SHARE_MS) {
      this.hasCounted = true;
      return;
    }
    this.sharedAt = performance.now();
    await meters.exclusively(() => meters.save());
  }
}

export function budgetKeeper(runtime: Runtime): () => Promise<void> {
  const keeper = new BudgetKeeper(runtime);
  return () => keeper.pass();
}
