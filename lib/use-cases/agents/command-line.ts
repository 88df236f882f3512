import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { isShellLine } from "@/lib/backends/harnesses/arguments";
import { cliArgumentsOf } from "@/lib/backends/harnesses/cli-command";
import type { Harness } from "@/lib/backends/harnesses/harness";
import type { Harnesses } from "@/lib/backends/harnesses/registry";
import type { Launch } from "@/lib/backends/processes/launch";
import { CurfewError } from "@/lib/util/errors";
import { exec } from "@/lib/util/exec";
import { isDirectory } from "@/lib/util/files";
import { type SimpleCommand, simpleCommands, type Word } from "./shell-words";

/** A run of characters that a shell takes literally, bare or in quotes. */
const LITERAL_PIECE = /[ \t]+|[^ \t\n'"\\$`|&;<>()*?[\]{}~#!]+|'[^']*'|"[^"\\$`]*"/g;

/** The words of a line that needs no shell, or null if it uses any of a shell's syntax. */
export function splitWords(line: string): string[] | null {
  const pieces = line.trim().match(LITERAL_PIECE) ?? [];
  if (pieces.join("") !== line.trim() || /^\s*\w+=|\n/.test(line.trim())) return null;
  const words = [""];
  for (const piece of pieces) {
    if (/^[ \t]/.test(piece)) words.push("");
    else words.push(words.pop() + (/^['"]/.test(piece) ? piece.slice(1, -1) : piece));
  }
  return words;
}

/** Converts a line typed in the browser into a command. Plain words run directly, so that they can be checked. */
export async function commandFromLine(line: string): Promise<string[]> {
  const words = splitWords(line);
  if (words) return words;
  const { status, stderr } = await exec("/bin/sh", ["-n"], { input: line, timeoutMs: 5000 });
  if (status === 0) return ["/bin/sh", "-c", line];
  throw new CurfewError(
    "INVALID_ARGUMENT",
    `The command is not valid shell (${stderr.trim()}).`,
    "Check its quotes and brackets.",
  );
}

interface Resolved {
  launch: Launch;
  /** The command as others may see it: without the values of variables. */
  shown: string[];
  harness: Harness | undefined;
}

/** The `NAME=value` words before a command, and the command without them or an `exec`. */
function partsOf({ words }: SimpleCommand): { variables: Record<string, string>; command: Word[] } {
  const start = words.findIndex(({ isAssignment }) => !isAssignment);
  const assignments = start === -1 ? words : words.slice(0, start);
  const command = words.slice(assignments.length);
  return {
    variables: Object.fromEntries(assignments.map(({ value }) => value.split(/=(.*)/s, 2))),
    command: command[0]?.value === "exec" ? command.slice(1) : command,
  };
}

const valuesOf = (words: Word[]): string[] => words.map(({ value }) => value);

/** Where a leading `cd DIRECTORY` goes. Null if anything else comes before the last command. */
function directoryAfter(before: SimpleCommand[], directory: string): string | null {
  const [first, second] = before;
  if (!first) return directory;
  const [program, target, ...rest] = valuesOf(first.words);
  if (second || !first.isExact || program !== "cd" || !target || rest.length > 0) return null;
  const destination = path.resolve(directory, target);
  return isDirectory(destination) ? fs.realpathSync(destination) : null;
}

/**
 * Finds the agent CLI in a launch. A shell line that only runs a CLI, perhaps with `~`, variables or a `cd` first, is
 * rewritten as that CLI's own command, so that it can be resumed. Only local agents' variables are expanded.
 */
export function resolveLaunch(
  harnesses: Harnesses,
  launch: Launch,
  { local, terminal }: { local: boolean; terminal: boolean },
): Resolved {
  const { command, directory, env } = launch;
  const asGiven = { launch, shown: command, harness: harnesses.recognise(command) };
  if (!isShellLine(command) || command.length !== 3) return asGiven;
  const line = command[2] ?? "";
  const commandsIn = (PWD: string): SimpleCommand[] | null => {
    const known: Record<string, string> = { HOME: os.homedir(), ...env, PWD };
    // Curfew's own variables are unknown here: they are set when the agent starts.
    return simpleCommands(line, (name) =>
      !local || name.startsWith("CURFEW_") ? undefined : Object.hasOwn(known, name) ? known[name] : "",
    );
  };
  const before = commandsIn(directory)?.slice(0, -1) ?? [];
  const destination = local || before.length === 0 ? directoryAfter(before, directory) : null;
  const last = commandsIn(destination ?? directory)?.at(-1);
  if (!last) return asGiven;
  const { variables, command: words } = partsOf(last);
  const harness = harnesses.recognise(valuesOf(words));
  if (!harness) return asGiven;
  // Another shell, or one that reads a profile, may do more than the line says.
  const isPlainShell = command[0] === "/bin/sh" && command[1] === "-c";
  if (isPlainShell && last.isExact && destination)
    return {
      launch: { ...launch, command: valuesOf(words), directory: destination, env: { ...env, ...variables } },
      shown: words.map(({ shown }) => shown),
      harness,
    };
  return terminal && harness.isInteractive(cliArgumentsOf(harness, valuesOf(words)))
    ? { ...asGiven, harness }
    : asGiven;
}
