import { deliverMessages } from "@/lib/lifecycle/requests/deliver-messages";
import { completeLaunch } from "@/lib/lifecycle/runs/launch";
import type { Runtime } from "@/lib/runtime/runtime";
import { type Job, openJobs } from "@/lib/store/jobs";
import { takeCrashSnapshot } from "./crash-snapshot";
import { emptyOutbox, webhooksWithDueDeliveries } from "./outbox";
import { runOperation } from "./run-operation";
import { Runners } from "./runners";

type Task = (runtime: Runtime, id: string, abort: AbortSignal) => Promise<void>;

/** Keeps one task running for each job in the tables: operations, messages, webhooks, launches and crash snapshots. */
export class Dispatcher {
  private readonly runners: Record<"operations" | "messages" | "webhooks" | "snapshots", Runners>;
  /** By job id, as of the last pass. */
  private agentIds = new Map<string, string>();

  constructor(
    private readonly runtime: Runtime,
    /** True while no job may start. */
    private readonly isHeld: () => boolean,
    onError: (error: unknown) => void,
  ) {
    const runnersOf = (task: Task): Runners => new Runners((id, abort) => task(runtime, id, abort), onError);
    this.runners = {
      operations: runnersOf((_, id, abort) => runOperation(runtime, id, this.agentIds.get(id) ?? "", abort)),
      messages: runnersOf(deliverMessages),
      webhooks: runnersOf(emptyOutbox),
      snapshots: runnersOf(takeCrashSnapshot),
    };
  }

  /** False if there was no job. */
  async pass(): Promise<boolean> {
    const { runtime, runners } = this;
    const { db, replicas, supervisor } = runtime;
    const jobs = await openJobs(db);
    if (this.isHeld()) return true;
    const own = (kind: Job["kind"]): string[] =>
      jobs.filter((job) => job.kind === kind && replicas.handles(job)).map(({ id }) => id);
    this.agentIds = new Map(jobs.map(({ id, agentId }) => [id, agentId]));
    runners.operations.keep(own("operation"));
    runners.messages.keep(own("messages"));
    for (const id of own("launch")) supervisor.whenFree(id, () => completeLaunch(runtime, id));
    runners.snapshots.keep(supervisor.isRunning ? own("snapshot") : []);
    const hasMail = replicas.isLeader && jobs.some(({ kind }) => kind === "delivery");
    runners.webhooks.keep(hasMail ? await webhooksWithDueDeliveries(db, runtime.clock.now()) : []);
    return jobs.length > 0;
  }

  stop(): void {
    for (const runners of Object.values(this.runners)) runners.keep([]);
  }
}
