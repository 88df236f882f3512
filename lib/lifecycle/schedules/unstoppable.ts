import type { AgentRow, ScheduleRow } from "@/db/schema";
import { whyUnfreezable } from "@/lib/backends/drivers/capability-checks";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { isSpared } from "@/lib/model/spared";
import type { Runtime } from "@/lib/runtime/runtime";

/** The names of those that would run on all night: they could not be started again, and would not be frozen instead. */
export function unstoppableAmong(
  runtime: Runtime,
  { verb, wake, workspace }: ScheduleRow,
  agents: AgentRow[],
): string[] {
  if (verb === "kill") return [];
  const triesFreezing = verb === "pause" || wake !== null;
  return agents
    .filter((agent) => agent.wakeObstacle && agent.phase === "running" && !isSpared(agent))
    .filter((agent) => !workspace || agent.workspace === workspace)
    .filter((agent) => !triesFreezing || whyUnfreezable(driverOf(runtime, agent), runOf(agent)))
    .map(({ name }) => name);
}
