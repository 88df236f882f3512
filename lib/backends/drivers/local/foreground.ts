import { sharesTerminal } from "@/lib/backends/processes/hosts";
import { commandLineOf, inspector } from "@/lib/backends/processes/inspector";
import { isInteractiveShell } from "@/lib/backends/processes/shells";
import type { ProcessTable } from "@/lib/backends/processes/table";
import { scanProcesses } from "@/lib/backends/processes/table";
import type { Tracker } from "@/lib/backends/processes/tracker";
import type { ProcessInfo } from "@/lib/backends/processes/types";
import { CurfewError } from "@/lib/util/errors";
import type { Run } from "../contract";
import { claimOf } from "./claims";

/** Whether what is typed in the pane would reach a shell, be it the pane's own or one started later. */
function isShellInForeground({ foregroundGroupId }: ProcessInfo): boolean {
  return foregroundGroupId > 0 && isInteractiveShell(commandLineOf(foregroundGroupId));
}

export function isUnderShell({ pid, foregroundGroupId }: ProcessInfo): boolean {
  for (
    let info = inspector().read(foregroundGroupId);
    info && info.pid !== pid;
    info = inspector().read(info.parentPid)
  ) {
    if (isInteractiveShell(commandLineOf(info.parentPid))) return true;
  }
  return false;
}

/** Whether one of these, or something that it started, has the terminal that `leader` opened. */
function hasTerminalOf(table: ProcessTable, roots: ProcessInfo[], leader: ProcessInfo): boolean {
  const inFront = table.inGroup(leader.foregroundGroupId).flatMap((info) => table.lineage(info));
  return roots.some((root) => sharesTerminal(root, leader) && inFront.includes(root));
}

function terminalClosed(): CurfewError {
  return new CurfewError("FAILED_PRECONDITION", "Its terminal has closed.", "Check its status.");
}

function hostInForeground(): CurfewError {
  return new CurfewError(
    "FAILED_PRECONDITION",
    "Its pane is at a shell prompt or in another program, where a message could run as a command.",
    "Attach to the pane to type there.",
  );
}

/** Whether what is typed in the terminal that `leader` opened would reach something other than the agent. */
export async function isHostInFront(tracker: Tracker, run: Run, leader: ProcessInfo): Promise<boolean> {
  const claim = claimOf(run);
  if (isShellInForeground(leader)) return true;
  // In the user's pane, a person may suspend it and start something else.
  if (!claim?.adopted && !claim?.pane) return false;
  const table = await scanProcesses();
  tracker.owned(table, run.agentId, claim);
  const roots = tracker.rootsOf(run.agentId, claim).flatMap((id) => table.find(id) ?? []);
  return !hasTerminalOf(table, roots, table.find(leader) ?? leader);
}

/** Throws unless input would reach the agent. `leader` is the pane's process, or null if there is no such pane any more. */
export async function requireInput<Pane>(
  tracker: Tracker,
  run: Run,
  pane: Pane | null,
  leader: ProcessInfo | null,
): Promise<Pane> {
  if (!pane || !leader) throw terminalClosed();
  if (await isHostInFront(tracker, run, leader)) throw hostInForeground();
  return pane;
}
