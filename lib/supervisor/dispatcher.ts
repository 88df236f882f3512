import { and, eq, inArray, isNotNull, isNull } from "drizzle-orm";
import { agents, deliveries, operations } from "@/db/schema";
import { HOLDING_STATUSES } from "@/db/types";
import { agentsWithMessages, deliverMessages } from "@/lib/lifecycle/requests/deliver-messages";
import { completeLaunch } from "@/lib/lifecycle/runs/launch";
import type { Place } from "@/lib/runtime/replicas/replicas";
import type { Runtime } from "@/lib/runtime/runtime";
import { takeCrashSnapshot } from "./crash-snapshot";
import { emptyOutbox, webhooksWithDueDeliveries } from "./outbox";
import { runOperation } from "./run-operation";
import { Runners } from "./runners";

type Job = (runtime: Runtime, id: string, abort: AbortSignal) => Promise<void>;

const PLACE = { backend: agents.backend, machine: agents.machine };

/** Keeps one task running for each job in the tables: operations, messages, webhooks, launches and crash snapshots. */
export class Dispatcher {
  private readonly runners: Record<"operations" | "messages" | "webhooks" | "snapshots", Runners>;

  constructor(
    private readonly runtime: Runtime,
    /** True while no job may start. */
    private readonly isHeld: () => boolean,
    onError: (error: unknown) => void,
  ) {
    const runnersOf = (job: Job): Runners => new Runners((id, abort) => job(runtime, id, abort), onError);
    this.runners = {
      operations: runnersOf(runOperation),
      messages: runnersOf(deliverMessages),
      webhooks: runnersOf(emptyOutbox),
      snapshots: runnersOf(takeCrashSnapshot),
    };
  }

  /** False if there was no job. */
  async pass(): Promise<boolean> {
    const { runtime, runners } = this;
    const { db, replicas, supervisor } = runtime;
    const own = (rows: (Place & { id: string })[]): string[] =>
      rows.filter((row) => replicas.handles(row)).map(({ id }) => id);
    const holders = await db
      .select({ id: operations.id, ...PLACE })
      .from(operations)
      .innerJoin(agents, eq(agents.id, operations.agentId))
      .where(inArray(operations.status, HOLDING_STATUSES))
      .orderBy(operations.seq);
    if (this.isHeld()) return true;
    runners.operations.keep(own(holders));
    const listeners = await agentsWithMessages(db);
    runners.messages.keep(own(listeners));
    const hasMail = (await db.$count(deliveries, eq(deliveries.status, "pending"))) > 0;
    runners.webhooks.keep(
      hasMail && replicas.isLeader ? await webhooksWithDueDeliveries(db, runtime.clock.now()) : [],
    );
    const starting = await db
      .select({ id: agents.id, ...PLACE })
      .from(agents)
      .where(and(isNull(agents.endedAt), eq(agents.phase, "starting")));
    for (const id of own(starting)) supervisor.whenFree(id, () => completeLaunch(runtime, id));
    const crashed = await db
      .select({ id: agents.id, ...PLACE })
      .from(agents)
      .where(isNotNull(agents.pendingRescue));
    runners.snapshots.keep(supervisor.isRunning ? own(crashed) : []);
    return hasMail || holders.length + listeners.length + starting.length + crashed.length > 0;
  }

  stop(): void {
    for (const runners of Object.values(this.runners)) runners.keep([]);
  }
}
