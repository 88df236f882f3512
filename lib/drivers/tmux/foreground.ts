import path from "node:path";
import { inspector } from "@/lib/processes/inspector";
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
  // A job that was suspended with Ctrl-Z has not ended.
  const isBusy = (child: ProcessInfo): boolean =>
    child.groupId === shell.groupId || child.state === "stopped";
  return hasTerminal && shell.state === "sleeping" && !table.childrenOf(shell.pid).some(isBusy);
}

export interface Foreground {
  /** The pane's process, if that is an interactive shell. */
  shell: ProcessInfo | null;
  /** What the pane runs: one process, several for a pipeline, none at a prompt. */
  job: ProcessInfo[];
}

export function foregroundOf(table: ProcessTable, paneProcess: ProcessInfo): Foreground {
  if (!isInteractiveShell(inspector.commandLine(paneProcess.pid))) return { shell: null, job: [paneProcess] };
  const group = table
    .inSession(paneProcess.sessionId)
    .filter((info) => info.groupId === paneProcess.foregroundGroupId && info.groupId !== paneProcess.groupId);
  const job = group.filter((info) => !group.some((other) => other.pid === info.parentPid));
  // What the job left running in its group, and that was then re-parented, is not part of its command.
  const started = job.filter((info) => table.lineage(info).includes(paneProcess));
  return { shell: paneProcess, job: started };
}
