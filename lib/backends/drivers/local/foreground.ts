import { sharesTerminal } from "@/lib/backends/processes/hosts";
import { commandLineOf, inspector } from "@/lib/backends/processes/inspector";
import { isInteractiveShell } from "@/lib/backends/processes/shells";
import type { ProcessTable } from "@/lib/backends/processes/table";
import type { ProcessInfo } from "@/lib/backends/processes/types";
import { CurfewError } from "@/lib/util/errors";

/** Whether what is typed in the pane would reach a shell, be it the pane's own or one started later. */
export function isShellInForeground({ foregroundGroupId }: ProcessInfo): boolean {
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
export function hasTerminalOf(table: ProcessTable, roots: ProcessInfo[], leader: ProcessInfo): boolean {
  const inFront = table.inGroup(leader.foregroundGroupId).flatMap((info) => table.lineage(info));
  return roots.some((root) => sharesTerminal(root, leader) && inFront.includes(root));
}

export function terminalClosed(): CurfewError {
  return new CurfewError("FAILED_PRECONDITION", "Its terminal has closed.", "Check its status.");
}

export function hostInForeground(): CurfewError {
  return new CurfewError(
    "FAILED_PRECONDITION",
    "Its pane is at a shell prompt or in another program, where a message could run as a command.",
    "Attach to the pane to type there.",
  );
}
