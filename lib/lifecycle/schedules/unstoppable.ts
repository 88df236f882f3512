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
  // One that was adopted during its first round shows only later that it is a loop.
  return agents
    .filter((agent) => agent.phase === "running" && !isSpared(agent))
    .filter((agent) => agent.wakeObstacle || runtime.vitals.of(agent).isTypedLoop)
    .filter((agent) => !workspace || agent.workspace === workspace)
    .filter((agent) => !triesFreezing || whyUnfreezable(driverOf(runtime, agent), runOf(agent)))
    .map(({ name }) => name);
}
