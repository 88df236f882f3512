// Runs the `claude` command that a session's own user would: the same program, with the same config folder.
import fs from "node:fs";
import { withoutSessionMarkers } from "@/lib/backends/harnesses/session-markers";
import { commandLineOf, inspector } from "@/lib/backends/processes/inspector";
import { withoutPathMarks } from "@/lib/backends/processes/marks";
import { exec } from "@/lib/util/exec";
import { findProgram } from "@/lib/util/files";
import { withoutColour } from "@/lib/util/terminal-text";
import type { Session } from "./sessions";

export interface Client {
  program: string[];
  env: Record<string, string>;
}

const COMMAND_MS = 15_000;

/** Any of these commands may start the daemon, which hands its environment to every session of that user. */
export function shareable(env: Record<string, string>): Record<string, string> {
  const kept = Object.entries(withoutSessionMarkers(env)).filter(([name]) => !name.startsWith("CURFEW_"));
  return { ...Object.fromEntries(kept), PATH: withoutPathMarks(env.PATH) };
}

/** An update removes the old version's file, and keeps the link on PATH. */
function lasting(program: string[], searchPath: string | undefined): string[] {
  const file = program.at(-1) ?? "";
  const link = findProgram("claude", searchPath, "/");
  const isSame = link && (!fs.existsSync(file) || fs.realpathSync(link) === fs.realpathSync(file));
  return isSame ? [link] : program;
}

/** The daemon comes first, because it keeps variables that it hides from a session's first process. */
export function clientOf({ daemon, host }: Pick<Session, "daemon" | "host">): Client | null {
  const source = daemon ?? host;
  const env = source && inspector().environment(source.pid);
  if (!source || !env) return null;
  const command = commandLineOf(source.pid);
  const words = daemon ? command : command.slice(command.indexOf("--") + 1);
  const end = words.findIndex((word) => word === "daemon" || word.startsWith("-"));
  const program = end === -1 ? words.slice(0, 1) : words.slice(0, end);
  return program.length > 0 ? { program: lasting(program, env.PATH), env: shareable(env) } : null;
}

/** Returns what it printed, or throws its complaint. */
export async function runClaude(
  { program: [program = "", ...before], env }: Client,
  args: string[],
  { cwd, timeoutMs = COMMAND_MS, signal }: { cwd?: string; timeoutMs?: number; signal?: AbortSignal } = {},
): Promise<string> {
  const options = { env: { ...env, PWD: cwd ?? "/" }, cwd, timeoutMs, signal };
  const { status, stdout, stderr } = await exec(program, [...before, ...args], options);
  if (status === 0) return stdout;
  const complaint = withoutColour(stderr.trim() || stdout.trim()).slice(0, 1000);
  throw new Error(`\`claude ${args[0]}\` failed: ${complaint || `exit status ${status}.`}`);
}
