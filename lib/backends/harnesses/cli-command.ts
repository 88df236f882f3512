import { argumentsOf, baseName, isShellLine, programIndex } from "./arguments";
import type { Harness } from "./harness";

/** Programs that run the rest of their command line once. */
const WRAPPERS = new Set([
  ...["timeout", "gtimeout", "time", "nice", "ionice", "nohup", "stdbuf", "taskset", "caffeinate"],
  ...["direnv", "dotenv", "dotenvx", "mise", "op", "doppler", "aws-vault", "uv", "pnpm", "yarn"],
]);

/** It runs a script, whose arguments mean whatever the script makes of them. */
const SCRIPT = /^((ba|z|da|k|fi)?sh|node|python[\d.]*|ruby|perl|make|just)$|\.(ba|z)?sh$/;

/** It only names the CLI's package, as in `pnpm add @openai/codex`. */
const PACKAGE_COMMAND = /^(add|i|install|remove|uninstall|update|upgrade|use)$/;

/** A native install keeps each version as a program that is named by its number. */
const VERSIONED = /\/([^/]+)\/versions\/\d+\.\d+[^/]*$/;

/** Whether a process with this command line is the CLI itself. */
export function isProgramOf(harness: Harness, command: string[]): boolean {
  const word = (command[programIndex(command)] ?? "").replace(/(?<=.)@[^/]*$/, "");
  const name = word.match(VERSIONED)?.[1] ?? baseName(word);
  return harness.programs.some(
    (program) => word === program || name === program || word.includes(`/node_modules/${program}/`),
  );
}

/** The index of the CLI in a command known to run it, as in `timeout 600 claude`. -1 if a script runs it. */
export function cliIndex(harness: Harness, command: string[]): number {
  if (isProgramOf(harness, command)) return programIndex(command);
  if (isShellLine(command)) return -1;
  const start = command.findIndex((_, index) => isProgramOf(harness, command.slice(index)));
  if (start === -1) return -1;
  const wrapper = command.slice(isKnownWrapper(command) ? programIndex(command) : 0, start);
  if (wrapper.some((word) => SCRIPT.test(baseName(word)) || PACKAGE_COMMAND.test(word))) return -1;
  return start + programIndex(command.slice(start));
}

/** It may itself be started by an interpreter, as in `node /usr/bin/dotenv`. */
export function isKnownWrapper(command: string[]): boolean {
  const start = command.slice(0, programIndex(command) + 1);
  return (
    WRAPPERS.has(baseName(start.at(-1) ?? "")) || (baseName(start[0] ?? "") === "env" && start[1] === "-u")
  );
}

/** Whether the CLI's arguments stand in the command, where Curfew can change them. */
export function isCliCommand(harness: Harness, command: string[]): boolean {
  return cliIndex(harness, command) !== -1;
}

export function cliArgumentsOf(harness: Harness, command: string[]): string[] {
  const index = cliIndex(harness, command);
  return index === -1 ? argumentsOf(command) : command.slice(index + 1);
}
