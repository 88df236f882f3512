import type { AgentRow } from "@/db/schema";
import { AbsentDriver } from "@/lib/backends/drivers/absent-driver";
import type { Driver, Run } from "@/lib/backends/drivers/contract";
import { Unreachable } from "@/lib/backends/drivers/unreachable";
import type { Activity } from "@/lib/backends/harnesses/activity";
import type { Runtime } from "@/lib/runtime/runtime";

export function driverOf(runtime: Runtime, agent: AgentRow): Driver {
  const { machine } = runtime.replicas;
  const driver = runtime.backends.driver(agent.backend);
  if (!machine || (agent.machine ?? machine) === machine) return driver;
  return new AbsentDriver(
    new Unreachable(`No replica is running on its machine, ${agent.machine}.`, "Start Curfew there."),
    driver,
  );
}

export function runOf(agent: AgentRow): Run {
  const { id: agentId, runId, handle, origin, endedAt, adopted } = agent;
  // Once it has ended, what runs in its old place is someone else's.
  return { agentId, runId, handle, origin: endedAt && !handle ? null : origin, adopted };
}

export function activityOf(runtime: Runtime, agent: AgentRow): Activity {
  return (agent.phase === "running" && runtime.vitals.readingOf(agent)?.activity) || "unknown";
}
