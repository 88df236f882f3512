import { CurfewError, type ErrorBody, isCurfewError, messageOf } from "@/lib/util/errors";

export interface Call {
  /** Fires when the caller gives up, or the connection closes. */
  abort: AbortSignal;
  /** Sends an interim result to the caller, and waits until the caller has handled it. */
  report(progress: unknown): Promise<unknown>;
}

// biome-ignore lint/suspicious/noExplicitAny: each method has arguments of its own
export type Methods = Record<string, (call: Call, ...args: any[]) => unknown>;

export interface CallOptions {
  abort?: AbortSignal;
  onProgress?(progress: never): unknown;
}

type Message =
  | { id: number; method: string; args: unknown[] }
  | { id: number; progress: unknown; progressOf: number }
  | { cancels: number }
  | { answers: number; result?: unknown; error?: Partial<ErrorBody> };

interface Pending extends CallOptions {
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** Calls in both directions over one pair of streams, a JSON line each. */
export class Channel {
  private lastId = 0;
  private readonly pending = new Map<number, Pending>();
  private readonly serving = new Map<number, AbortController>();
  private failure: Error | null = null;

  constructor(
    private readonly write: (line: string) => void,
    private readonly methods: Methods,
  ) {}

  call(method: string, args: unknown[], options: CallOptions = {}): Promise<unknown> {
    return this.sendAndWait({ method, args }, options);
  }

  /** Lines that are not JSON are ignored, because a login script may print some first. */
  receive(line: string): void {
    let message: Message;
    try {
      message = { ...JSON.parse(line) };
    } catch {
      return;
    }
    if ("answers" in message) this.settle(message);
    else if ("cancels" in message) this.serving.get(message.cancels)?.abort();
    else if ("method" in message || "progressOf" in message) void this.serve(message);
  }

  close(failure: Error): void {
    this.failure ??= failure;
    for (const { reject } of this.pending.values()) reject(this.failure);
    for (const call of this.serving.values()) call.abort();
  }

  private sendAndWait(body: object, options: CallOptions): Promise<unknown> {
    const id = ++this.lastId;
    const cancel = (): void => {
      this.send({ cancels: id });
      this.pending.get(id)?.reject(options.abort?.reason);
    };
    return new Promise((resolve, reject) => {
      if (this.failure) throw this.failure;
      options.abort?.throwIfAborted();
      options.abort?.addEventListener("abort", cancel);
      this.pending.set(id, { ...options, resolve, reject });
      this.send({ id, ...body } as Message);
    }).finally(() => {
      this.pending.delete(id);
      options.abort?.removeEventListener("abort", cancel);
    });
  }

  private settle({ answers, result, error }: Extract<Message, { answers: number }>): void {
    const pending = this.pending.get(answers);
    if (!error) pending?.resolve(result ?? null);
    else
      pending?.reject(
        error.code
          ? new CurfewError(error.code, String(error.message), String(error.hint))
          : new Error(error.message),
      );
  }

  private async serve(message: Extract<Message, { id: number }>): Promise<void> {
    const { id } = message;
    const call = new AbortController();
    this.serving.set(id, call);
    try {
      this.send({ answers: id, result: await this.run(message, call.signal) });
    } catch (error) {
      // If `onProgress` threw, fail its call with that error, not with the copy that would come back.
      if ("progressOf" in message) this.pending.get(message.progressOf)?.reject(error);
      const { code, hint } = isCurfewError(error) ? error : { code: undefined, hint: undefined };
      this.send({ answers: id, error: { code, hint, message: messageOf(error) } });
    }
    this.serving.delete(id);
  }

  private async run(message: Extract<Message, { id: number }>, abort: AbortSignal): Promise<unknown> {
    if ("progressOf" in message) {
      const onProgress = this.pending.get(message.progressOf)?.onProgress;
      if (!onProgress) throw new Error("The caller has gone.");
      return void (await onProgress(message.progress as never));
    }
    if (!Object.hasOwn(this.methods, message.method))
      throw new Error(`There is no method ${message.method}.`);
    const report: Call["report"] = (progress) =>
      this.sendAndWait({ progress, progressOf: message.id }, { abort });
    return this.methods[message.method]?.({ abort, report }, ...message.args);
  }

  private send(message: Message): void {
    // Both ends read with `readline`, which in a current Node takes these two for the end of a line.
    const line = JSON.stringify(message).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
    if (!this.failure) this.write(`${line}\n`);
  }
}
