import { execFile } from "node:child_process";
import { errnoOf } from "./errors";
import { startTimeLimit } from "./wait";

export interface ExecOptions {
  timeoutMs: number;
  /** Asked each time that the limit runs out. True grants as much time again. */
  shouldKeepWaiting?(pid: number, waitedMs: number): Promise<boolean>;
  cwd?: string;
  env?: Record<string, string | undefined>;
  input?: string;
  signal?: AbortSignal;
}

export interface ExecResult {
  status: number;
  stdout: string;
  stderr: string;
}

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

/** Runs a helper program without a shell. Any exit status resolves; not starting or not ending rejects. */
export function exec(program: string, args: string[], options: ExecOptions): Promise<ExecResult> {
  const { timeoutMs, shouldKeepWaiting, cwd = "/", env, input, signal } = options;
  return new Promise((resolve, reject) => {
    let hasEnded = false;
    const child = execFile(
      program,
      args,
      {
        cwd,
        env: env as NodeJS.ProcessEnv,
        signal,
        maxBuffer: MAX_OUTPUT_BYTES,
        killSignal: "SIGKILL",
      },
      (error, stdout, stderr) => {
        hasEnded = true;
        cancelLimit();
        if (!error) resolve({ status: 0, stdout, stderr });
        else if (typeof error.code === "number") resolve({ status: error.code, stdout, stderr });
        else reject(errnoOf(error) === "ENOENT" ? new Error(`${program} is not installed.`) : error);
      },
    );
    let cancelLimit = startTimeLimit(timeoutMs, () => onLate(timeoutMs));
    async function onLate(waitedMs: number): Promise<void> {
      const keepsWaiting = child.pid && (await shouldKeepWaiting?.(child.pid, waitedMs).catch(() => false));
      if (hasEnded) return;
      if (keepsWaiting) {
        cancelLimit = startTimeLimit(timeoutMs, () => onLate(waitedMs + timeoutMs));
        return;
      }
      child.kill("SIGKILL");
      // A hung tmux server holds its client's pipes open.
      child.stdout?.destroy();
      child.stderr?.destroy();
      reject(new Error(`${program} did not answer within ${waitedMs / 1000} s.`));
    }
    // A program may exit without reading its input; its status says what happened.
    child.stdin?.on("error", () => {});
    child.stdin?.end(input ?? "");
  });
}
