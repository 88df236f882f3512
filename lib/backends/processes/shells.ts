import fs from "node:fs";
import path from "node:path";
import { commandLineOf, inspector } from "./inspector";
import type { ProcessTable } from "./table";
import type { ProcessInfo } from "./types";

const SHELLS = new Set(["sh", "bash", "dash", "zsh", "fish", "ksh", "mksh", "tcsh", "csh", "ash", "nu"]);
const OPTIONS_WITH_VALUE = new Set(["--rcfile", "--init-file", "-o", "-O"]);
const LINE_OPTION = /^-[a-z]*c|^--command/;
const MAX_SCRIPT_BYTES = 256 * 1024;

const LOOP = /(^|[;&|({]|\b(do|then|else)\s)\s*(while|until|for|foreach|repeat|select)\b/m;
const BETWEEN_COMMANDS = /[;&|(){}`\n]|\b(?:do|then|else|if|while|until|exec|time|nohup|timeout\s+\S+)\s/;

/** A login shell has a dash before its name. */
export function programOf([program = ""]: string[]): string {
  return path.basename(program).replace(/^-/, "");
}

export function isShell(command: string[]): boolean {
  return SHELLS.has(programOf(command));
}

/** A shell that was given neither a script nor `-c`. Its subshells look the same. */
export function isInteractiveShell(command: string[]): boolean {
  const args = command.slice(1);
  return (
    isShell(command) &&
    args.every(
      (arg, index) =>
        OPTIONS_WITH_VALUE.has(args[index - 1] ?? "") || (arg.startsWith("-") && !LINE_OPTION.test(arg)),
    )
  );
}

/** It has the terminal, is asleep, and runs no command substitution. */
export function isAtPrompt(table: ProcessTable, shell: ProcessInfo): boolean {
  const hasTerminal = shell.foregroundGroupId === shell.groupId;
  const isBusy = table.childrenOf(shell.pid).some((child) => child.groupId === shell.groupId);
  return hasTerminal && shell.state === "sleeping" && !isBusy;
}

/** The children that a shell has given its terminal to: one, several for a pipeline, none at a prompt. */
export function foregroundJobOf(table: ProcessTable, shell: ProcessInfo): ProcessInfo[] {
  return table
    .childrenOf(shell.pid)
    .filter(({ groupId }) => groupId === shell.foregroundGroupId && groupId !== shell.groupId);
}

interface Script {
  /** It was given with `-c`, not as a file. */
  isLine: boolean;
  /** Without its comments. */
  text: string;
}

function readScriptFile(file: string): string | null {
  try {
    // Regular files only: reading a pipe would steal the script from its shell.
    const stats = fs.statSync(file);
    return stats.isFile() && stats.size <= MAX_SCRIPT_BYTES ? fs.readFileSync(file, "utf8") : null;
  } catch {
    return null;
  }
}

/** What a shell is running, or null if it is no shell or that cannot be read. */
export function scriptOf({ pid }: ProcessInfo): Script | null {
  const command = commandLineOf(pid);
  if (!isShell(command)) return null;
  const args = command.slice(1);
  const first = args.findIndex(
    (arg, index) => !arg.startsWith("-") && !OPTIONS_WITH_VALUE.has(args[index - 1] ?? ""),
  );
  if (first === -1) return null;
  if (args.slice(0, first).some((arg) => LINE_OPTION.test(arg)))
    return { isLine: true, text: args.slice(first).join(" ") };
  // It may have changed directory since it opened the file.
  const text = [inspector().environment(pid)?.PWD, inspector().directory(pid)]
    .map((directory) => readScriptFile(path.resolve(directory ?? "/", args[first] ?? "")))
    .find((found) => found !== null);
  return text === undefined ? null : { isLine: false, text: text.replace(/^\s*#.*$/gm, "") };
}

export function hasLoop(text: string): boolean {
  return LOOP.test(text);
}

/** A rough split into each command's words. It is only for seeing what a script starts; nothing is run. */
export function commandsIn(text: string): string[][] {
  return text.split(BETWEEN_COMMANDS).map((command) => command.replace(/["']/g, "").trim().split(/\s+/));
}

/** Whether the last use of `program` as a command on this screen is inside a typed loop. */
export function showsTypedLoop(screen: string, program: string): boolean {
  const asCommand = /(?:^|[;&|$#%>❯]|\b(?:do|while|until)\s)\s*(?:\w+=\S+\s+)*([^\s;&|$#%>]+)/gm;
  const last = [...screen.matchAll(asCommand)].findLast(([, word = ""]) => path.basename(word) === program);
  const opening = /(^|[;&$#%>❯]\s*)((while|until|for) [^\n]*(;|\n.{0,12})\s*do\b|while [^\n]*;|repeat \d)/gm;
  const end = last ? last.index + last[0].length : 0;
  const before = screen.slice(Math.max(0, end - 2000), end);
  const loop = [...before.matchAll(opening)].at(-1);
  return loop !== undefined && !/(;|^.{0,12})\s*(done|end)\b/m.test(before.slice(loop.index));
}
