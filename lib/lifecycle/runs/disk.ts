import type { AgentRow } from "@/db/schema";
import type { OperationOptions, Verb } from "@/db/types";
import { whyUnfreezable } from "@/lib/backends/drivers/capability-checks";
import type { Loss, Purpose } from "@/lib/backends/drivers/contract";
import type { Disk } from "@/lib/backends/git/disk";
import { bringsBack, isLive } from "@/lib/model/phases";
import type { Runtime } from "@/lib/runtime/runtime";
import { isDirectory } from "@/lib/util/files";
import { driverOf, runOf } from "./driver";

/** Where it really works: the work tree that its CLI made or moved into, or else where it was launched. */
export function workDirectoryOf({ cliState, directory }: AgentRow): string {
  return cliState?.tree ?? directory;
}

export function diskOf(runtime: Runtime, agent: AgentRow): Disk {
  return driverOf(runtime, agent).disk(runOf(agent), workDirectoryOf(agent));
}

/** Where else it may have left work: its launch directory, and trees that it has left. All are on this machine. */
export function otherDirectoriesOf({ cliState, directory }: AgentRow): string[] {
  return [...(cliState?.tree ? [directory] : []), ...(cliState?.earlierTrees ?? [])].filter(isDirectory);
}

export function purposeOf(verb: Verb): Purpose {
  return verb === "kill" || verb === "force-kill" ? "end" : "suspend";
}

/** What this verb would do to the agent's disk. */
export function lossOf(
  runtime: Runtime,
  agent: AgentRow,
  verb: Verb,
  { stop }: Pick<OperationOptions, "stop">,
): Loss | null {
  const [driver, run] = [driverOf(runtime, agent), runOf(agent)];
  if (bringsBack(verb) || verb === "interrupt") return null;
  if (verb === "pause" && (agent.wakeObstacle || !(stop || whyUnfreezable(driver, run)))) return null;
  return driver.hosting?.lossOf(run, purposeOf(verb)) ?? null;
}

/** Its disk outlives the agent but not the machine, which a later kill may delete. */
export function diskDiesWithMachine(runtime: Runtime, agent: AgentRow): boolean {
  const loss = driverOf(runtime, agent).hosting?.lossOf(runOf(agent), "end");
  return loss?.copy === "after" && loss.takesWork;
}

export function destroysDisk(
  runtime: Runtime,
  agent: AgentRow,
  verb: "pause" | "hibernate",
  options: Pick<OperationOptions, "stop">,
): boolean {
  return isLive(agent) && Boolean(lossOf(runtime, agent, verb, options)?.takesWork);
}
