import { isNotNull, or } from "drizzle-orm";
import { agents } from "@/db/schema";
import { completeLaunch } from "@/lib/agents/launch";
import { isSweepDue, sweepRequests } from "@/lib/approvals/sweep";
import { agentsWithMessages, deliverMessages } from "@/lib/conversations/deliver";
import { emptyOutbox, webhooksWithMail } from "@/lib/notifications/outbox";
import { runOperation } from "@/lib/operations/run";
import { holdingOperations } from "@/lib/operations/store";
import { enforcePolicies } from "@/lib/policies/enforce";
import { type Runtime, write } from "@/lib/runtime/runtime";
import { type Repeater, repeat } from "@/lib/util/repeat";
import { attentionWatcher } from "./attention";
import { adoptableWatcher, workWatcher } from "./dashboard-checks";
import { observeBackend } from "./observe";
import { Runners } from "./runners";
import { Turns } from "./turns";

const PASS_INTERVAL_MS = 1000;
const POLICY_INTERVAL_MS = 3000;
const DISCOVERY_INTERVAL_MS = 2000;

/**
 * Observes the backends and advances operations. It keeps nothing that matters in memory: each pass
 * starts from the tables, so a restart carries on where the last server stopped.
 */
export class Supervisor {
  readonly turns = new Turns();
  private readonly stopping = new AbortController();
  private readonly operations = new Runners(
    (id, abort) => runOperation(this.getRuntime(), id, abort),
    (error) => this.report(error),
  );
  private readonly couriers = new Runners(
    (id, abort) => deliverMessages(this.getRuntime(), id, abort),
    (error) => this.report(error),
  );
  private readonly senders = new Runners(
    (id, abort) => emptyOutbox(this.getRuntime(), id, abort),
    (error) => this.report(error),
  );
  private readonly observers = new Map<string, Repeater>();
  private readonly loops: Repeater[] = [];
  private readonly unsubscribes: (() => void)[] = [];
  private dispatcher: Repeater | null = null;

  constructor(private readonly getRuntime: () => Runtime) {}

  get isRunning(): boolean {
    return this.dispatcher !== null && !this.stopping.signal.aborted;
  }

  async start(): Promise<void> {
    const runtime = this.getRuntime();
    for (const [name, driver] of runtime.backends) {
      const observer = this.every(PASS_INTERVAL_MS, () => observeBackend(runtime, name));
      this.observers.set(name, observer);
      this.unsubscribes.push(driver.onDeath(() => this.observeSoon(name)));
    }
    // Drivers must know of every agent before a sweep resumes, so that it stops at the others' edges.
    await Promise.all([...this.observers.values()].map((observer) => observer.now()));
    this.every(PASS_INTERVAL_MS, workWatcher(runtime, this.stopping.signal));
    this.every(DISCOVERY_INTERVAL_MS, adoptableWatcher(runtime));
    this.every(PASS_INTERVAL_MS, attentionWatcher(runtime));
    this.every(PASS_INTERVAL_MS, async () => {
      if (await isSweepDue(runtime.db)) await write(runtime, sweepRequests);
    });
    this.every(POLICY_INTERVAL_MS, () => enforcePolicies(runtime));
    this.dispatcher = this.every(PASS_INTERVAL_MS, () => this.dispatch());
    this.advanceSoon();
  }

  /** Leaves every agent as it is, and every operation to be resumed. */
  async stop(): Promise<void> {
    this.stopping.abort();
    for (const unsubscribe of this.unsubscribes) unsubscribe();
    await Promise.all(this.loops.map((loop) => loop.stop()));
    this.operations.keep([]);
    this.couriers.keep([]);
    this.senders.keep([]);
    await this.turns.drained();
  }

  advanceSoon(): void {
    void this.dispatcher?.now();
  }

  async observeNow(backend: string): Promise<void> {
    await this.observers.get(backend)?.now();
  }

  observeSoon(backend: string): void {
    void this.observeNow(backend);
  }

  /** Runs a task unless something else is acting on the agent. The next pass will offer it again. */
  whenFree(agentId: string, task: () => Promise<unknown>): void {
    if (!this.turns.isTaken(agentId)) this.turns.take(agentId, task).catch((error) => this.report(error));
  }

  /** Sets operations, messages and webhooks going, stops the runners of those that were settled, and resumes launches. */
  private async dispatch(): Promise<void> {
    const runtime = this.getRuntime();
    this.operations.keep([...(await holdingOperations(runtime.db)).values()].map(({ id }) => id));
    this.couriers.keep(await agentsWithMessages(runtime.db));
    this.senders.keep(await webhooksWithMail(runtime.db));

    const active = await runtime.db
      .select({ id: agents.id, runId: agents.runId, phase: agents.phase })
      .from(agents)
      .where(or(isNotNull(agents.handle), isNotNull(agents.pendingLaunch)));
    runtime.vitals.keepOnly(active.map(({ runId }) => runId));
    for (const { id, phase } of active) {
      if (phase === "starting") this.whenFree(id, () => completeLaunch(runtime, id));
    }
  }

  private every(intervalMs: number, task: () => Promise<void>): Repeater {
    const loop = repeat(task, intervalMs, (error) => this.report(error));
    this.loops.push(loop);
    return loop;
  }

  private report(err: unknown): void {
    if (!this.stopping.signal.aborted) this.getRuntime().logger.error({ err }, "a supervisor task failed");
  }
}
