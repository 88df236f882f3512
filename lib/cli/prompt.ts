import readline from "node:readline/promises";
import { CurfewError } from "@/lib/util/errors";
import { type CommonFlags, UsageError } from "./flags";
import { printable } from "./output";

export function hasTerminal(): boolean {
  return Boolean(process.stdin.isTTY && process.stdout.isTTY);
}

/** For something that must be confirmed, and has not been with --yes. */
export function requireTerminal({ json }: CommonFlags, stakes: string, hint: string): void {
  if (hasTerminal() && !json) return;
  throw new UsageError(
    `${stakes}, so ${hasTerminal() ? "with --json" : "without a terminal"} it needs --yes.`,
    hint,
  );
}

/** Ctrl-C and Ctrl-D give an empty answer. */
export async function ask(question: string): Promise<string> {
  const terminal = readline.createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  try {
    return (await Promise.race([terminal.question(printable(question)).catch(() => ""), closed])).trim();
  } finally {
    terminal.close();
  }
}

export async function confirm(question: string): Promise<boolean> {
  return /^y(es)?$/i.test(await ask(`${question} [y/N] `));
}

export async function confirmOrThrow(question: string): Promise<void> {
  if (!(await confirm(question)))
    throw new CurfewError("FAILED_PRECONDITION", "Not confirmed.", "Nothing was changed.");
}
