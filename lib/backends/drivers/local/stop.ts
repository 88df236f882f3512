import { hostShellOf, shellAsAgent } from "@/lib/backends/processes/claim";
import { commandLineOf, inspector } from "@/lib/backends/processes/inspector";
import { isInteractiveShell } from "@/lib/backends/processes/shells";
import { type Termination, terminate } from "@/lib/backends/processes/terminate";
import { summarise } from "../answers";
import type { Run, StopOptions, StopResult } from "../contract";
import { claimOf, lookAgainAt } from "./claims";
import type { Machine } from "./machine";
import { UNKNOWN_EXIT } from "./run-folders";
import { summariseSpared } from "./summaries";
import { settleSurroundings } from "./surroundings";
import { endLine } from "./typed-line";

const INEXACT_WARNING =
  "Without /proc, a daemon that detached and cleared its environment could not be tracked.";

const ADOPTED_WARNING =
  "Curfew did not start this agent, so it could not track a process that had already detached from it.";

function withPorts(beforeSignal: StopOptions["beforeSignal"]): Termination["beforeSignal"] {
  return (targets, signal) => {
    const ports = inspector().listeningPorts(targets.map(({ pid }) => pid));
    return beforeSignal(
      targets.map((target) => ({ ...summarise(target), signal, ports: ports.get(target.pid) })),
    );
  };
}

export async function stopRun(
  machine: Machine,
  run: Run,
  { graceMs, abort, beforeSignal }: StopOptions,
): Promise<StopResult> {
  const { tracker, folders } = machine;
  const claim = claimOf(run);
  const { neighbours, opened, owned } = await settleSurroundings(machine, run, false);
  tracker.beginStop(run.agentId);
  const termination: Termination = {
    look: lookAgainAt(tracker, run, owned),
    graceMs,
    shells: [
      claim && shellAsAgent(claim),
      ...opened.filter(({ pid }) => isInteractiveShell(commandLineOf(pid))),
    ].filter((id) => id !== null),
    abort,
    beforeSignal: withPorts(beforeSignal),
  };
  const shell = claim && hostShellOf(claim);
  const { members, helpers, spared, cgroup } = await (shell
    ? endLine({ shell, jobState: () => tracker.jobStateOf(run.agentId) }, termination)
    : terminate(termination));
  // The agent's own program cannot be spared and the stop still called a success.
  const main = spared.find(({ process }) => process.pid === claim?.main?.pid)?.process;
  const warnings = [claim?.adopted && ADOPTED_WARNING, !cgroup && !inspector().isExact && INEXACT_WARNING];
  return {
    survivors: [...members, ...helpers, ...(main ? [main] : [])].map(summarise),
    spared: summariseSpared([...spared, ...neighbours]),
    containment: cgroup ? "cgroup" : "portable",
    warnings: warnings.filter((warning) => typeof warning === "string"),
    exit: folders.readExit(run) ?? UNKNOWN_EXIT,
  };
}
