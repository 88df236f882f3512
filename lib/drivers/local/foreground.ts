import path from "node:path";
import { CurfewError } from "@/lib/errors";
import { commandLineOf, inspector } from "@/lib/processes/inspector";
import type { ProcessTable } from "@/lib/processes/table";
import type { ProcessInfo } from "@/lib/processes/types";

const SHELLS = new Set(["sh", "bash", "dash", "zsh", "fish", "ksh", "mksh", "tcsh", "csh", "ash", "nu"]);
const OPTIONS_WITH_VALUE = new Set(["--rcfile", "--init-file", "-o", "-O"]);

/** A shell that was given neither a script nor `-c`. */
export function isInteractiveShell([program = "", ...args]: string[]): boolean {
  // A login shell has a dash before its name.
  if (!SHELLS.has(path.basename(program).replace(/^-/, ""))) return false;
  return args.every(
    (arg, index) =>
      OPTIONS_WITH_VALUE.has(args[index - 1] ?? "") ||
      (arg.startsWith("-") && !/^-[a-z]*c|^--command/.test(arg)),
  );
}

/** Waiting for a person: it has the terminal, is asleep, and runs no command substitution. */
export function isAtPrompt(table: ProcessTable, shell: ProcessInfo): boolean {
  const hasTerminal = shell.foregroundGroupId === shell.groupId;
  const isBusy = table.childrenOf(shell.pid).some((child) => child.groupId === shell.groupId);
  return hasTerminal && shell.state === "sleeping" && !isBusy;
}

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

export interface Foreground {
  /** The pane's process, if that is an interactive shell. */
  shell: ProcessInfo | null;
  /** What the pane runs: one process, several for a pipeline, none at a prompt. */
  job: ProcessInfo[];
}

export function foregroundOf(table: ProcessTable, paneProcess: ProcessInfo): Foreground {
  if (!isInteractiveShell(commandLineOf(paneProcess.pid))) return { shell: null, job: [paneProcess] };
  const group = table
    .descendantsOf(paneProcess)
    .filter(({ groupId }) => groupId === paneProcess.foregroundGroupId && groupId !== paneProcess.groupId);
  return {
    shell: paneProcess,
    job: group.filter((info) => !group.some(({ pid }) => pid === info.parentPid)),
  };
}

/** `leader` is the pane's process, or null if there is no such pane any more. */
export function requireInput<Pane>(pane: Pane | null, leader: ProcessInfo | null): Pane {
  if (!pane || !leader)
    throw new CurfewError("FAILED_PRECONDITION", "Its terminal has closed.", "Check its status.");
  if (!isShellInForeground(leader)) return pane;
  throw new CurfewError(
    "FAILED_PRECONDITION",
    "Its pane is at a shell prompt, where a message would run as a command.",
    "Attach to the pane to type there.",
  );
}
