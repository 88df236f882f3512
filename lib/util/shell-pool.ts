// Node starts a program by copying its own page tables, which blocks the server for milliseconds each time. A small
// shell does it in a fraction of that, so a burst of calls goes through a few shells that are kept for a moment.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import type { Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import { printfEscaped, shellJoin, shellQuote } from "./shell";

export const MAX_ERROR_CHARACTERS = 64_000;

interface ShellResult {
  status: number;
  stderr: string;
}

export interface ShellCall {
  program: string;
  args: string[];
  /** What a shell is started with. */
  inherited: NodeJS.ProcessEnv;
  /** What this call alone adds. */
  env: Record<string, string>;
  /** One character per byte. */
  input: string;
  /** Is told the pid of the shell that runs it. */
  onStart?(shellPid: number | undefined): void;
}

/** Longer than the time between two looks at the fleet. */
const IDLE_MS = 3000;
/** Some shells read their script a byte at a time. */
const MAX_INPUT_BYTES = 8192;
const STATUS_DIGITS = 3;
const NOT_FOUND = 127;
/** A shell reports a signal as 128 more than its number, and git itself exits with up to 129. */
const LAST_OWN_STATUS = 129;

/** Only the shell knows its program's pid. `ended` keeps it from signalling one that has been collected. */
const END_PROGRAM_AT_SIGTERM = `ended=; trap '[ "$!" = "$ended" ] || kill -s KILL $!; exit' TERM\n`;

/** Much of a call is the agent's to choose, so only plain ASCII is ever quoted for a shell. */
export function fitsShell({ args, env, input }: ShellCall): boolean {
  return (
    input.length <= MAX_INPUT_BYTES &&
    [...args, ...Object.values(env)].every((text) => /^[\t\n -~]*$/.test(text))
  );
}

/** Passes on what comes before `mark`, and resolves with the status that follows it. */
function readUntil(stream: Readable, mark: string, take: (bytes: Buffer) => void): Promise<number> {
  return new Promise((resolve) => {
    let held: Buffer = Buffer.alloc(0);
    stream.on("data", function onData(chunk: Buffer): void {
      held = Buffer.concat([held, chunk]);
      const at = held.indexOf(mark);
      // The mark may be split between two chunks.
      const end = at >= 0 ? at : Math.max(0, held.length - mark.length);
      if (end > 0) take(held.subarray(0, end));
      held = held.subarray(end);
      if (at < 0 || held.length < mark.length + STATUS_DIGITS) return;
      stream.off("data", onData);
      resolve(Number(held.toString("latin1", mark.length, mark.length + STATUS_DIGITS)));
    });
  });
}

const idle = new Set<Shell>();

/** Runs one program at a time. It exits when its input closes, so it does not outlive Curfew. */
class Shell {
  private readonly child: ChildProcessWithoutNullStreams;
  private timer: NodeJS.Timeout | undefined;
  private onLost: (error: unknown) => void = () => {};

  constructor(
    readonly key: string,
    env: NodeJS.ProcessEnv,
  ) {
    this.child = spawn("/bin/sh", [], { cwd: "/", env });
    const lose = (error: unknown): void => {
      idle.delete(this);
      this.onLost(error);
    };
    this.child.on("error", lose).on("exit", () => lose(new Error("the shell that ran it was ended")));
    this.child.stdin?.on("error", () => {}).write(END_PROGRAM_AT_SIGTERM);
  }

  async run(call: ShellCall, output: Writable, abort: AbortSignal): Promise<ShellResult> {
    const { program, args, env, input } = call;
    call.onStart?.(this.child.pid);
    const { stdin, stdout, stderr } = this.child;
    this.setBusy(true);
    // The program never sees the mark, so no file's contents can end its output early.
    const mark = randomUUID();
    const errors: Buffer[] = [];
    let errorBytes = 0;
    const resume = (): unknown => stdout.resume();
    const onAbort = (): void => this.onLost(abort.reason);
    try {
      const [status] = await new Promise<[number, number]>((resolve, reject) => {
        this.onLost = reject;
        // Without pipes it did not start, and its error is on the way.
        if (!stdin) return;
        abort.addEventListener("abort", onAbort);
        output.on("drain", resume);
        void Promise.all([
          readUntil(stdout, mark, (bytes) => output.write(bytes) || stdout.pause()),
          readUntil(stderr, mark, (bytes) => {
            errors.push(bytes);
            errorBytes += bytes.length;
            while (errorBytes - (errors[0]?.length ?? 0) > MAX_ERROR_CHARACTERS)
              errorBytes -= errors.shift()?.length ?? 0;
          }),
        ]).then(resolve);
        const variables = Object.entries(env).map(([name, value]) => `${name}=${shellQuote(value)}`);
        const line = `${variables.join(" ")} ${shellJoin([program, ...args])}`;
        const command = input
          ? `printf %b ${shellQuote(printfEscaped(input))} | ${line}`
          : `${line} </dev/null`;
        const end = `printf %s%0${STATUS_DIGITS}d ${mark} $status`;
        stdin.write(`${command} & wait $!; status=$? ended=$!; ${end}; ${end} >&2\n`);
      });
      if (status === NOT_FOUND) throw new Error(`${program} is not installed.`);
      if (status > LAST_OWN_STATUS && status !== 255)
        throw new Error(`${program} was ended by signal ${status - 128}`);
      stdout.resume();
      this.setBusy(false);
      return { status, stderr: Buffer.concat(errors).toString().slice(-MAX_ERROR_CHARACTERS) };
    } catch (error) {
      this.kill();
      throw error;
    } finally {
      abort.removeEventListener("abort", onAbort);
      output.off("drain", resume);
    }
  }

  /** An idle one does not keep a command line from exiting. */
  private setBusy(isBusy: boolean): void {
    const { child } = this;
    for (const handle of [child, ...([child.stdin, child.stdout, child.stderr] as Socket[])])
      handle?.[isBusy ? "ref" : "unref"]();
    clearTimeout(this.timer);
    if (isBusy) return void idle.delete(this);
    idle.add(this);
    this.timer = setTimeout(() => {
      idle.delete(this);
      child.stdin.end();
    }, IDLE_MS).unref();
  }

  private kill(): void {
    const { child } = this;
    if (child.pid) child.kill("SIGTERM");
    // A git filter or a tmux server that hangs would hold these open.
    for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe?.destroy();
  }
}

export function runInShell(call: ShellCall, output: Writable, abort: AbortSignal): Promise<ShellResult> {
  const key = JSON.stringify(call.inherited);
  const shell = [...idle].findLast((other) => other.key === key) ?? new Shell(key, call.inherited);
  return shell.run(call, output, abort);
}
