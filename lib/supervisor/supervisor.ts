import { isOutage } from "@/db/outage";
import type { AgentRow } from "@/db/schema";
import { isUnreachable } from "@/lib/backends/drivers/unreachable";
import { presentAgents } from "@/lib/lifecycle/runs/present";
import { idleUntilWrite } from "@/lib/runtime/revisions";
import type { Runtime, SupervisorHandle } from "@/lib/runtime/runtime";
import { StepsUnderWay } from "@/lib/runtime/steps-under-way";
import { takeInJournal } from "@/lib/use-cases/offline/take-in";
import { unique } from "@/lib/util/collections";
import { KeyedMutex } from "@/lib/util/keyed-mutex";
import { type Repeater, repeat } from "@/lib/util/repeat";
import { Dispatcher } from "./dispatcher";
import { LOOPS, type Loop } from "./loops";
import { tidyHome } from "./maintenance";
import { Observer } from "./observe";

const PASS_INTERVAL_MS = 1000;

/**
 * Runs the loops. It keeps nothing that matters in memory: each pass starts from the tables, so a restart
 * carries on where the last server stopped.
 */
export class Supervisor implements SupervisorHandle {
  readonly mutex = new KeyedMutex();
  readonly stoppingRuns = new Set<string>();
  readonly stepsUnderWay = new StepsUnderWay();
  private readonly stopping = new AbortController();
  private readonly observers = new Map<string, { observer: Observer; repeater: Repeater }>();
  private readonly running: { loop: Loop; repeater: Repeater }[] = [];
  private readonly unsubscribes: (() => void)[] = [];
  /** How many calls of `lookAtLocalAgents` are under way. */
  private looks = 0;
  private dispatching: { dispatcher: Dispatcher; repeater: Repeater } | null = null;

  constructor(private readonly getRuntime: () => Runtime) {}

  get isRunning(): boolean {
    return this.dispatching !== null && !this.stopping.signal.aborted;
  }

  async start(): Promise<void> {
    const runtime = this.getRuntime();
    // First, so that no wake resumes under a pause that was set offline.
    await takeInJournal(runtime).catch((error) => this.report("take in the offline journal", error));
    // An agent whose backend was taken out of config.yaml is watched too, and so shows as unknown.
    const inUse = (await presentAgents(runtime)).map(({ backend }) => backend);
    for (const backend of unique([...runtime.backends.keys(), ...inUse])) this.observe(backend);
    await this.lookAtLocalAgents();
    runtime.replicas.onChange(() => void this.lookAtLocalAgents().then(() => this.advanceSoon()));
    if (runtime.replicas.machine) this.unsubscribes.push(runtime.changes.onWrite(() => this.advanceSoon()));

    for (const loop of LOOPS) this.run(loop);
    const dispatcher = new Dispatcher(
      runtime,
      () => this.looks > 0,
      (error) => this.report("run a job", error),
    );
    const create = (): (() => Promise<void>) => idleUntilWrite(runtime, () => dispatcher.pass());
    this.dispatching = {
      dispatcher,
      repeater: this.run({ name: "dispatch jobs", everyMs: PASS_INTERVAL_MS, create }),
    };
    this.advanceSoon();
    await tidyHome(runtime);
  }

  /** Leaves every agent as it is, and every operation to be resumed. */
  async stop(): Promise<void> {
    this.stopping.abort();
    for (const unsubscribe of this.unsubscribes) unsubscribe();
    await Promise.all(this.running.map(({ loop, repeater }) => loop.runsAtStop || repeater.stop()));
    this.dispatching?.dispatcher.stop();
    await this.mutex.drained();
    for (const { loop, repeater } of this.running)
      if (loop.runsAtStop) await repeater.now().then(repeater.stop);
  }

  advanceSoon(): void {
    void this.dispatching?.repeater.now();
  }

  async observeNow({ backend, runId }: Pick<AgentRow, "backend" | "runId">): Promise<void> {
    const watching = this.observers.get(backend);
    watching?.observer.want(runId);
    await watching?.repeater.now();
  }

  observeSoon(run: Pick<AgentRow, "backend" | "runId">): void {
    void this.observeNow(run);
  }

  whenFree(agentId: string, task: () => Promise<unknown>): void {
    if (!this.mutex.isLocked(agentId))
      this.mutex.runExclusive(agentId, task).catch((error) => this.report("update an agent", error));
  }

  private observe(backend: string): void {
    const runtime = this.getRuntime();
    const observer = new Observer(runtime, backend);
    const repeater = this.run({
      name: `observe ${backend}`,
      everyMs: PASS_INTERVAL_MS,
      create: () => () => observer.pass(),
    });
    this.observers.set(backend, { observer, repeater });
    const onDeath = (runId: string): void => {
      // A stop itself records the deaths that it causes.
      if (!this.stoppingRuns.has(runId)) this.observeSoon({ backend, runId });
    };
    const unsubscribe = runtime.backends.driver(backend).onDeath?.(onDeath);
    if (unsubscribe) this.unsubscribes.push(unsubscribe);
  }

  /** Drivers must know of every agent before a stop resumes, so that it leaves the others' processes alone. */
  private async lookAtLocalAgents(): Promise<void> {
    const { backends, changes } = this.getRuntime();
    // What was read while another replica owned them may be old.
    changes.publish("records");
    this.looks++;
    const local = [...this.observers].filter(([name]) => backends.driver(name).isLocal);
    await Promise.all(
      local.map(([, { observer, repeater }]) => {
        observer.wantAll();
        return repeater.now();
      }),
    );
    this.looks--;
  }

  private run(loop: Loop): Repeater {
    const pass = loop.create(this.getRuntime(), this.stopping.signal);
    const repeater = repeat(pass, loop.everyMs, (error) => this.report(loop.name, error, loop.runsAtStop));
    this.running.push({ loop, repeater });
    if (loop.runsAtStart) void repeater.now();
    return repeater;
  }

  private report(task: string, err: unknown, mattersAtStop = false): void {
    // The fleet and the health check show an outage, which would otherwise be logged every second.
    if ((this.stopping.signal.aborted && !mattersAtStop) || isUnreachable(err) || isOutage(err)) return;
    this.getRuntime().logger.error({ err }, `could not ${task}`);
  }
}
