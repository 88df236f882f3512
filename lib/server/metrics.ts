import { count, eq, gt, inArray, isNull, or } from "drizzle-orm";
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { agents, deliveries, operations, requests } from "@/db/schema";
import { activityOf } from "@/lib/lifecycle/runs/driver";
import type { EventView } from "@/lib/model/shapes/log";
import { diskTrouble } from "@/lib/runtime/disk";
import type { Runtime } from "@/lib/runtime/runtime";
import { lastSeq } from "@/lib/store/log/head";
import { LogFollower } from "@/lib/supervisor/log-follower";
import { sumBy } from "@/lib/util/collections";
import { spendMetricsOf } from "./spend-metrics";

const DURATION_BUCKETS = [0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800];

/** Counters follow the lifecycle log from the server's start, and gauges are read when they are scraped. */
export class Metrics {
  private readonly counters = new Registry();
  private readonly events = new Counter({
    name: "curfew_events_total",
    help: "Lifecycle events.",
    labelNames: ["type"],
    registers: [this.counters],
  });
  private readonly outcomes = new Counter({
    name: "curfew_operations_total",
    help: "Operations that have ended.",
    labelNames: ["verb", "outcome"],
    registers: [this.counters],
  });
  private readonly durations = new Histogram({
    name: "curfew_operation_duration_seconds",
    help: "From request to end, approval included.",
    labelNames: ["verb"],
    buckets: DURATION_BUCKETS,
    registers: [this.counters],
  });
  private readonly follower: LogFollower;

  constructor(
    private readonly getRuntime: () => Runtime,
    startSeq: number,
  ) {
    this.follower = new LogFollower(startSeq, (event) => this.tally(event));
  }

  async scrape(): Promise<string> {
    await this.follower.catchUp(this.getRuntime().db);
    return Registry.merge([this.counters, await gaugesOf(this.getRuntime())]).metrics();
  }

  private tally({ type, verb, outcome, data }: EventView): void {
    this.events.inc({ type });
    if (!verb || !outcome) return;
    this.outcomes.inc({ verb, outcome });
    this.durations.observe({ verb }, Number(data.durationMs) / 1000);
  }
}

async function gaugesOf(runtime: Runtime): Promise<Registry> {
  const { db, vitals, backends, integrity } = runtime;
  const registry = new Registry();
  const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
    new Gauge({ name, help, labelNames, registers: [registry] });

  const fleet = await db
    .select()
    .from(agents)
    .where(or(isNull(agents.endedAt), gt(agents.survivors, 0)));
  const population = gauge(
    "curfew_agents",
    "Agents in the registry.",
    "workspace",
    "backend",
    "phase",
    "activity",
  );
  const memory = gauge("curfew_agent_memory_bytes", "Memory that agents use.", "workspace");
  for (const agent of fleet.filter(({ endedAt }) => !endedAt)) {
    const { workspace, backend, phase } = agent;
    population.inc({ workspace, backend, phase, activity: activityOf(runtime, agent) });
    memory.inc({ workspace }, vitals.readingOf(agent)?.memoryBytes ?? 0);
  }
  gauge("curfew_survivors", "Processes that outlived their agent or its stop.").set(
    sumBy(fleet, ({ survivors }) => survivors),
  );

  const statuses = ["awaiting-approval", "running", "blocked"] as const;
  const counts = await db
    .select({ status: operations.status, count: count() })
    .from(operations)
    .where(inArray(operations.status, statuses))
    .groupBy(operations.status);
  const underWay = gauge("curfew_operations_under_way", "Operations that have not ended.", "status");
  for (const status of statuses)
    underWay.set({ status }, counts.find((row) => row.status === status)?.count ?? 0);
  gauge("curfew_requests_pending", "Requests that wait for approval.").set(
    await db.$count(requests, eq(requests.status, "pending")),
  );
  gauge("curfew_webhook_deliveries_pending", "Notices in the outbox.").set(
    await db.$count(deliveries, eq(deliveries.status, "pending")),
  );

  const answering = gauge("curfew_backend_up", "0 if the last look at its agents failed.", "backend");
  for (const [backend] of backends) answering.set({ backend }, Number(!vitals.trouble.has(backend)));
  if (integrity)
    gauge("curfew_log_verified", "1 if the last check of the lifecycle log passed.").set(
      Number(integrity.ok),
    );
  gauge("curfew_log_search_backlog", "Events that a search must still read one by one.").set(
    await runtime.logSearch.backlog(),
  );
  const head = await lastSeq(db);
  gauge("curfew_stream_events_behind", "Events not yet sent to the slowest reader of the stream.").set(
    head - Math.min(head, ...runtime.changes.positions()),
  );
  gauge("curfew_disk_full", "1 while the disk that holds Curfew's home is full.").set(
    Number(diskTrouble(runtime) !== null),
  );
  gauge("process_resident_memory_bytes", "The server's own memory.").set(process.memoryUsage.rss());
  const { user, system } = process.cpuUsage();
  new Counter({
    name: "process_cpu_seconds_total",
    help: "The server's own processor time.",
    registers: [registry],
  }).inc((user + system) / 1e6);
  return Registry.merge([registry, await spendMetricsOf(runtime, fleet)]);
}
