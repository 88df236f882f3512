// An agent that is to come back keeps its place in the user's terminal. A failure here never holds up its stop.

import { purposeOf } from "@/lib/lifecycle/runs/disk";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { isLive } from "@/lib/model/phases";
import { messageOf } from "@/lib/util/errors";
import { shellJoin } from "@/lib/util/shell";
import type { StepContext } from "./step";

/** Another tool's agent goes back where that tool looks for it. */
function isComingBack({ operation, agent }: StepContext): boolean {
  return agent.adopted && !agent.tool && purposeOf(operation.verb) === "suspend";
}

export async function keepPlace(context: StepContext): Promise<void> {
  const { runtime, agent } = context;
  if (!isComingBack(context) || !isLive(agent)) return;
  await driverOf(runtime, agent)
    .terminal?.keepPlace?.(runOf(agent))
    .catch(() => {});
}

/** Returns warnings. */
export async function sayItIsAsleep(context: StepContext): Promise<string[]> {
  const { runtime, operation, agent } = context;
  if (!isComingBack(context)) return [];
  const [state, verb] = operation.verb === "pause" ? ["paused", "unpause"] : ["asleep", "wake"];
  const target = agent.name.startsWith("-") ? `name:${agent.name}` : agent.name;
  const scope = agent.workspace === "default" ? [] : ["--workspace", agent.workspace];
  const lines = [
    `Curfew: ${agent.name} is ${state}, and comes back in this pane.`,
    `To ${verb} it: ${shellJoin(["curfew", verb, target, ...scope])}`,
  ];
  try {
    await driverOf(runtime, agent).terminal?.leaveNotice?.(runOf(agent), lines);
    return [];
  } catch (error) {
    return [`Its pane could not be told that it is ${state}. ${messageOf(error)}`];
  }
}
