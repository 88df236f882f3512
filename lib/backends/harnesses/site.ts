import { inspector } from "@/lib/backends/processes/inspector";
import type { Launch } from "@/lib/backends/processes/launch";
import type { ProcessId } from "@/lib/backends/processes/types";
import { argumentsOf } from "./arguments";
import { cliIndex, isProgramOf } from "./cli-command";
import type { Harness, Site } from "./harness";

/** If the CLI is not in the command, the command is assumed to be a script that passes its arguments on. */
export function siteOfLaunch(harness: Harness, { command, directory, env }: Launch, since: number): Site {
  const split = cliIndex(harness, command) + 1 || command.length;
  return {
    program: command.slice(0, split),
    args: command.slice(split),
    directory,
    env,
    since,
    processes: [],
  };
}

/** Read from the CLI's own process, because a script that starts it may have changed its environment. */
export function siteOfProcesses(harness: Harness, processes: ProcessId[], since: number): Site | null {
  const commandLines = inspector().commandLines(processes.map(({ pid }) => pid));
  const own = processes.filter(({ pid }) => {
    const command = commandLines.get(pid) ?? [];
    if (harness.isHostedSession?.(command)) return true;
    return isProgramOf(harness, command) && !harness.isSharedService?.(argumentsOf(command));
  });
  const pid = own[0]?.pid;
  const [env, directory] = pid ? [inspector().environment(pid), inspector().directory(pid)] : [];
  if (!pid || !env || !directory) return null;
  // The CLI and a native program that it starts, but not another CLI that one of its tools runs.
  const cli = own.filter((id) => id.pid === pid || inspector().read(id.pid)?.parentPid === pid);
  return {
    ...siteOfLaunch(harness, { command: commandLines.get(pid) ?? [], directory, env }, since),
    processes: cli,
  };
}
