import {
  type AgentProcesses,
  agentAround,
  agentAt,
  cliLoopedBy,
  isJobOf,
} from "@/lib/backends/processes/hosts";
import { commandLineOf, inspector } from "@/lib/backends/processes/inspector";
import { isAtPrompt, isInteractiveShell, isShell } from "@/lib/backends/processes/shells";
import type { ProcessTable } from "@/lib/backends/processes/table";
import type { KnownClis, ProcessInfo } from "@/lib/backends/processes/types";

export interface FoundAgent extends AgentProcesses {
  /** The command of its agent CLI, which between two rounds of a loop is not running. */
  cliCommand: string[] | undefined;
}

/** The agents that run an agent CLI. A CLI that another one started is part of that one. */
export function agentsAmong(table: ProcessTable, processes: ProcessInfo[], clis: KnownClis): FoundAgent[] {
  const commandLines = inspector().commandLines(processes.map(({ pid }) => pid));
  const commandOf = ({ pid }: ProcessInfo): string[] => commandLines.get(pid) ?? [];
  const running = new Set(processes.filter((info) => clis.isAgentCli(commandOf(info))));
  const isInsideCli = (info: ProcessInfo): boolean =>
    table.lineage(info).some((above) => above !== info && running.has(above));
  const found: FoundAgent[] = [];
  const isFound = (info: ProcessInfo): boolean =>
    table.lineage(info).some((above) => found.some(({ roots }) => roots.includes(above)));

  for (const cli of running) {
    if (isInsideCli(cli) || isFound(cli) || clis.isSharedService(commandOf(cli))) continue;
    found.push({ ...agentAround(table, cli, clis), cliCommand: commandOf(cli) });
  }
  for (const script of processes) {
    if (!isShell(commandOf(script)) || isInteractiveShell(commandOf(script)) || running.has(script)) continue;
    const holdsAgent = found.some(({ main }) => table.lineage(main).includes(script));
    const cliCommand = !holdsAgent && !isInsideCli(script) && !isFound(script) && cliLoopedBy(script, clis);
    if (cliCommand) found.push({ ...agentAround(table, script, clis), cli: null, cliCommand });
  }
  return found;
}

/** A shell at its prompt, with nothing running in it. */
export function isBareShell({ main, shell }: AgentProcesses): boolean {
  return main === shell;
}

/** One job of its shell has just ended, or the next has not yet become its program. Another look will say what runs. */
export function isBetweenJobs(
  table: ProcessTable,
  { main, shell, cliCommand }: FoundAgent,
  clis: KnownClis,
): boolean {
  if (!shell) return false;
  const command = commandLineOf(main.pid);
  if (!command[0]) return true;
  if (cliCommand) return false;
  // A shell that has reaped one round and not yet forked the next has no job either, but is not asleep.
  const isResting = isAtPrompt(table, main) && main.state !== "running";
  return clis.isAgentCli(command) || (isInteractiveShell(command) && !isResting);
}

/** Whatever a terminal runs, where that is no agent CLI. */
function programIn(table: ProcessTable, leader: ProcessInfo): AgentProcesses {
  const group = table.inGroup(leader.foregroundGroupId);
  const top = group.find((info) => !group.some(({ pid }) => pid === info.parentPid));
  const parent = top && table.at(top.parentPid);
  if (top && parent && top !== leader && isJobOf(parent, top)) return agentAt(table, top);
  const shell = isInteractiveShell(commandLineOf(leader.pid)) ? leader : null;
  return { roots: [leader], main: leader, cli: null, shell };
}

/** What could be adopted from the terminal that `leader` opened. The one in its foreground comes first. */
export function agentsInTerminal(table: ProcessTable, leader: ProcessInfo, clis: KnownClis): FoundAgent[] {
  const found = agentsAmong(table, [leader, ...table.descendantsOf(leader)], clis);
  const isInFront = ({ roots }: FoundAgent): number =>
    Number(roots.some(({ groupId }) => groupId === leader.foregroundGroupId));
  if (found.length > 0) return found.toSorted((a, b) => isInFront(b) - isInFront(a));
  const program = programIn(table, leader);
  return clis.isSharedService(commandLineOf(program.main.pid)) ? [] : [{ ...program, cliCommand: undefined }];
}
