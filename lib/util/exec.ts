import { execFile } from "node:child_process";
import { Collector } from "./collector";
import { errnoOf } from "./errors";
import { fitsShell, runInShell, type ShellCall } from "./shell-pool";
import { startRenewableLimit } from "./wait";

export interface ExecOptions {
  timeoutMs: number;
  /** Asked each time that the limit runs out. True grants as much time again. `pid` is the program's, or its shell's. */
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

function limitTime(
  program: string,
  { timeoutMs, shouldKeepWaiting }: ExecOptions,
  pid: number | undefined,
  giveUp: (error: Error) => void,
): () => void {
  return startRenewableLimit(
    timeoutMs,
    async (waitedMs) => Boolean(pid && (await shouldKeepWaiting?.(pid, waitedMs))),
    (waitedMs) => giveUp(new Error(`${program} did not answer within ${waitedMs / 1000} s.`)),
  );
}

/** Runs a helper program without a shell. Any exit status resolves; not starting or not ending rejects. */
export function exec(program: string, args: string[], options: ExecOptions): Promise<ExecResult> {
  const { cwd = "/", env, input, signal } = options;
  return new Promise((resolve, reject) => {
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
        cancelLimit();
        if (!error) resolve({ status: 0, stdout, stderr });
        else if (typeof error.code === "number") resolve({ status: error.code, stdout, stderr });
        else reject(errnoOf(error) === "ENOENT" ? new Error(`${program} is not installed.`) : error);
      },
    );
    const cancelLimit = limitTime(program, options, child.pid, (error) => {
      child.kill("SIGKILL");
      // A hung tmux server holds its client's pipes open.
      child.stdout?.destroy();
      child.stderr?.destroy();
      reject(error);
    });
    // A program may exit without reading its input; its status says what happened.
    child.stdin?.on("error", () => {});
    child.stdin?.end(input ?? "");
  });
}

/** Like `exec`, for a program that is run all day. A kept shell starts it at a fraction of the cost. */
export async function execOften(
  program: string,
  args: string[],
  options: Omit<ExecOptions, "cwd" | "signal">,
): Promise<ExecResult> {
  const late = new AbortController();
  let cancelLimit = (): void => {};
  const call: ShellCall = {
    program,
    args,
    inherited: (options.env ?? process.env) as NodeJS.ProcessEnv,
    env: {},
    input: Buffer.from(options.input ?? "").toString("latin1"),
    onStart(pid) {
      cancelLimit = limitTime(program, options, pid, (error) => late.abort(error));
    },
  };
  if (!fitsShell(call)) return exec(program, args, options);
  const output = new Collector();
  const result = await runInShell(call, output, late.signal).finally(() => cancelLimit());
  return { ...result, stdout: output.text() };
}
