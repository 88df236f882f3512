import { and, eq, inArray, isNotNull, isNull } from "drizzle-orm";
import { isOutage } from "@/db/outage";
import { type AgentRow, agents, deliveries, operations } from "@/db/schema";
import { HOLDING_STATUSES } from "@/db/types";
import { isUnreachable } from "@/lib/backends/drivers/unreachable";
import { agentsWithMessages, deliverMessages } from "@/lib/lifecycle/requests/deliver-messages";
import { isSweepDue, sweepRequests } from "@/lib/lifecycle/requests/sweep";
import { completeLaunch } from "@/lib/lifecycle/runs/launch";
import { presentAgents } from "@/lib/lifecycle/runs/present";
import type { Place } from "@/lib/runtime/replicas/replicas";
import { idleUntilWrite } from "@/lib/runtime/revisions";
import type { Runtime, SupervisorHandle } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { pendingRequests } from "@/lib/store/requests";
import { enforcePolicies } from "@/lib/use-cases/policies/enforce";
import { unique } from "@/lib/util/collections";
import { KeyedMutex } from "@/lib/util/keyed-mutex";
import { type Repeater, repeat } from "@/lib/util/repeat";
import { attentionWatcher } from "./attention";
import { takeCrashSnapshot } from "./crash-snapshot";
import { adoptableWatcher, workWatcher } from "./dashboard-checks";
import { observeDormantAgents } from "./dormant";
import { peerMirror } from "./mirror";
import { Observer } from "./observe";
import { emptyOutbox, webhooksWithDueDeliveries } from "./outbox";
import { runOperation } from "./run-operation";
import { Runners } from "./runners";

const PASS_INTERVAL_MS = 1000;
const POLICY_INTERVAL_MS = 3000;
const FORGET_INTERVAL_MS = 30_000;
const DISCOVERY_INTERVAL_MS = 2000;

/**
 * Observes the backends and advances operations. It keeps nothing that matters in memory: each pass
 * starts from the tables, so a restart carries on where the last server stopped.
 */
export class Supervisor implements SupervisorHandle {
  readonly mutex = new KeyedMutex();
  readonly stoppingRuns = new Set<string>();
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
  private readonly rescuers = new Runners(
    (id, abort) => takeCrashSnapshot(this.getRuntime(), id, abort),
    (error) => this.report(error),
  );
  private readonly observers = new Map<string, { observer: Observer; loop: Repeater }>();
  private readonly loops: Repeater[] = [];
  private readonly unsubscribes: (() => void)[] = [];
  /** How many of `lookAtLocalAgents` are under way. */
  private looks = 0;
  private dispatcher: Repeater | null = null;

  constructor(private readonly getRuntime: () => Runtime) {}

  get isRunning(): boolean {
    return this.dispatcher !== null && !this.stopping.signal.aborted;
  }

  async start(): Promise<void> {
    const runtime = this.getRuntime();
    // An agent whose backend was taken out of config.yaml is watched too, and so shows as unknown.
    const names = unique([
      ...runtime.backends.keys(),
      ...(await presentAgents(runtime)).map(({ backend }) => backend),
    ]);
    for (const name of names) {
      const driver = runtime.backends.driver(name);
      const observer = new Observer(runtime, name);
      this.observers.set(name, { observer, loop: this.every(PASS_INTERVAL_MS, () => observer.pass()) });
      const onDeath = (runId: string): void => {
        // A stop records the deaths that it causes by itself.
        if (!this.stoppingRuns.has(runId)) this.observeSoon({ backend: name, runId });
      };
      this.unsubscribes.push(driver.onDeath(onDeath));
    }
    await this.lookAtLocalAgents();
    runtime.replicas.onChange(() => void this.lookAtLocalAgents().then(() => this.advanceSoon()));
    this.every(PASS_INTERVAL_MS, peerMirror(runtime));
    if (runtime.replicas.machine) this.unsubscribes.push(runtime.changes.onWrite(() => this.advanceSoon()));
    this.every(PASS_INTERVAL_MS, workWatcher(runtime, this.stopping.signal));
    this.every(DISCOVERY_INTERVAL_MS, adoptableWatcher(runtime));
    this.every(DISCOVERY_INTERVAL_MS, () => observeDormantAgents(runtime));
    this.every(PASS_INTERVAL_MS, attentionWatcher(runtime));
    this.every(
      PASS_INTERVAL_MS,
      idleUntilWrite(runtime, async () => {
        if (await isSweepDue(runtime.db)) await write(runtime, sweepRequests);
        return (await pendingRequests(runtime.db)).length > 0;
      }),
    );
    this.every(POLICY_INTERVAL_MS, () => enforcePolicies(runtime));
    this.dispatcher = this.every(
      PASS_INTERVAL_MS,
      idleUntilWrite(runtime, () => this.dispatch()),
    );
    this.every(FORGET_INTERVAL_MS, async () =>
      runtime.vitals.keepOnly(
        (await presentAgents(runtime)).flatMap(({ runId, handle, pendingLaunch, survivors }) =>
          handle || pendingLaunch || survivors ? runId : [],
        ),
      ),
    );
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
    this.rescuers.keep([]);
    await this.mutex.drained();
  }

  advanceSoon(): void {
    void this.dispatcher?.now();
  }

  async observeNow({ backend, runId }: Pick<AgentRow, "backend" | "runId">): Promise<void> {
    const watching = this.observers.get(backend);
    watching?.observer.want(runId);
    await watching?.loop.now();
  }

  observeSoon(run: Pick<AgentRow, "backend" | "runId">): void {
    void this.observeNow(run);
  }

  whenFree(agentId: string, task: () => Promise<unknown>): void {
    if (!this.mutex.isLocked(agentId))
      this.mutex.runExclusive(agentId, task).catch((error) => this.report(error));
  }

  /** Drivers must know of every agent before a kill resumes, so that it does not reach other agents' processes. */
  private async lookAtLocalAgents(): Promise<void> {
    const { backends, changes } = this.getRuntime();
    // What was read while another replica owned them may be old.
    changes.publish("records");
    this.looks++;
    const local = [...this.observers].filter(([name]) => backends.driver(name).capabilities.local);
    await Promise.all(
      local.map(([, { observer, loop }]) => {
        observer.wantAll();
        return loop.now();
      }),
    );
    this.looks--;
  }

  /**
   * Starts runners for operations, messages, webhooks and snapshots, stops those no longer needed, and resumes
   * launches. Returns false if there was nothing to do.
   */
  private async dispatch(): Promise<boolean> {
    const runtime = this.getRuntime();
    const { db, replicas } = runtime;
    const place = { backend: agents.backend, machine: agents.machine };
    const own = (rows: (Place & { id: string })[]): string[] =>
      rows.filter((row) => replicas.handles(row)).map(({ id }) => id);
    const holders = await db
      .select({ id: operations.id, ...place })
      .from(operations)
      .innerJoin(agents, eq(agents.id, operations.agentId))
      .where(inArray(operations.status, HOLDING_STATUSES))
      .orderBy(operations.seq);
    if (this.looks > 0) return true;
    this.operations.keep(own(holders));
    const listeners = await agentsWithMessages(db);
    this.couriers.keep(own(listeners));
    const hasMail = (await db.$count(deliveries, eq(deliveries.status, "pending"))) > 0;
    this.senders.keep(hasMail && replicas.isLeader ? await webhooksWithDueDeliveries(db) : []);
    const starting = await db
      .select({ id: agents.id, ...place })
      .from(agents)
      .where(and(isNull(agents.endedAt), eq(agents.phase, "starting")));
    for (const id of own(starting)) this.whenFree(id, () => completeLaunch(runtime, id));
    const crashed = await db
      .select({ id: agents.id, ...place })
      .from(agents)
      .where(isNotNull(agents.pendingRescue));
    this.rescuers.keep(this.stopping.signal.aborted ? [] : own(crashed));
    return hasMail || holders.length + listeners.length + starting.length + crashed.length > 0;
  }

  private every(intervalMs: number, task: () => Promise<void>): Repeater {
    const loop = repeat(task, intervalMs, (error) => this.report(error));
    this.loops.push(loop);
    return loop;
  }

  private report(err: unknown): void {
    // The fleet and the health check show these, and they would be logged every second.
    if (!this.stopping.signal.aborted && !isUnreachable(err) && !isOutage(err))
      this.getRuntime().logger.error({ err }, "a supervisor task failed");
  }
}
