import { CurfewError, messageOf } from "@/lib/util/errors";
import { type ExecResult, exec } from "@/lib/util/exec";
import type { Definition } from "./definition";

export interface ServiceProcess {
  /** `restarting` is between a failure and the next try. */
  state: "active" | "restarting" | "stopped";
  pid: number | null;
  startsByItself: boolean;
}

/** systemd or launchd, for this user. None of its methods may end an agent. */
export interface ServiceManager {
  readonly name: "systemd" | "launchd";
  readonly file: string;
  /** The command that shows the server's output. */
  readonly logs: string;
  render(definition: Definition): string;
  /** Throws if this user has no such manager. */
  requireAvailable(): Promise<void>;
  inspect(): Promise<ServiceProcess>;
  /** Takes up the file, and starts the service. With `restart`, also if it runs. */
  start(options: { restart: boolean }): Promise<void>;
  /** Stops the service, so that it does not start again, and removes the file. */
  remove(): Promise<void>;
  /** Whether the service outlives a logout. Null if that cannot be told. */
  lingers(): Promise<boolean | null>;
  /** Does nothing where that is not allowed. */
  tryToLinger(): Promise<void>;
}

/** Longer than either manager waits for the server to stop. */
const COMMAND_MS = 120_000;

/** A program that is missing or hangs is a failure like any other. */
export function attempt(program: string, args: string[]): Promise<ExecResult> {
  return exec(program, args, { timeoutMs: COMMAND_MS }).catch((error) => ({
    status: 127,
    stdout: "",
    stderr: messageOf(error),
  }));
}

export function causeOf({ stderr, status }: ExecResult): string {
  return stderr.trim().split("\n")[0]?.replace(/\.$/, "") || `exit status ${status}`;
}

export async function run(program: string, args: string[]): Promise<string> {
  const result = await attempt(program, args);
  if (result.status === 0) return result.stdout;
  throw new CurfewError(
    "FAILED_PRECONDITION",
    `\`${[program, ...args].join(" ")}\` failed (${causeOf(result)}).`,
    "`curfew service status` shows how things stand.",
  );
}
