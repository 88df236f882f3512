import { execFile } from "node:child_process";
import { errnoOf } from "./errors";

export interface ExecOptions {
  timeoutMs: number;
  cwd?: string;
  env?: Record<string, string | undefined>;
  input?: string;
  /** For both input and output. With latin1 each character is one byte. */
  encoding?: "utf8" | "latin1";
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
  const { timeoutMs, cwd = "/", env, input, signal, encoding = "utf8" } = options;
  return new Promise((resolve, reject) => {
    const child = execFile(
      program,
      args,
      {
        cwd,
        env: env as NodeJS.ProcessEnv,
        signal,
        encoding,
        maxBuffer: MAX_OUTPUT_BYTES,
        killSignal: "SIGKILL",
      },
      (error, stdout, stderr) => {
        clearTimeout(timer);
        if (!error) resolve({ status: 0, stdout, stderr });
        else if (typeof error.code === "number") resolve({ status: error.code, stdout, stderr });
        else reject(errnoOf(error) === "ENOENT" ? new Error(`${program} is not installed.`) : error);
      },
    );
    const timer = setTimeout(() => {
      child.kill("SIGKILL");
      // A hung tmux server holds its client's pipes open.
      child.stdout?.destroy();
      child.stderr?.destroy();
      reject(new Error(`${program} did not answer within ${timeoutMs / 1000} s.`));
    }, timeoutMs);
    // A program may exit without reading its input; its status says what happened.
    child.stdin?.on("error", () => {});
    child.stdin?.end(input ?? "", encoding);
  });
}
