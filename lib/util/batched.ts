import { setImmediate as yieldToEventLoop } from "node:timers/promises";

interface Call<Input, Output> {
  input: Input;
  resolve(output: Output): void;
  reject(error: unknown): void;
}

/**
 * Merges calls with the same key into one `run`: those made in one tick of the event loop, or while a run is under way,
 * go into the next run together. A run always starts after its calls, so no caller gets a stale result. `run` returns
 * results in the order of its inputs, and an Error among them fails only that call.
 */
export function batched<Key, Input, Output>(
  run: (key: Key, inputs: Input[]) => Promise<(Output | Error)[]>,
): (key: Key, input: Input) => Promise<Output> {
  const waiting = new Map<Key, Call<Input, Output>[]>();

  async function drain(key: Key, queue: Call<Input, Output>[]): Promise<void> {
    while (queue.length > 0) {
      await yieldToEventLoop();
      const calls = queue.splice(0);
      const outputs = await run(
        key,
        calls.map(({ input }) => input),
      ).catch((error: unknown) => calls.map(() => asError(error)));
      calls.forEach(({ resolve, reject }, index) => {
        const output = outputs[index];
        if (output instanceof Error) reject(output);
        else resolve(output as Output);
      });
    }
    waiting.delete(key);
  }

  return (key, input) =>
    new Promise((resolve, reject) => {
      const queue = waiting.get(key) ?? [];
      queue.push({ input, resolve, reject });
      if (waiting.has(key)) return;
      waiting.set(key, queue);
      void drain(key, queue);
    });
}

/** `batched`, for a `run` that returns nothing. */
export function batchedWrite<Key, Input>(
  run: (key: Key, inputs: Input[]) => Promise<unknown>,
): (key: Key, input: Input) => Promise<void> {
  return batched<Key, Input, void>((key, inputs) => run(key, inputs).then(() => []));
}

export function asError(error: unknown): Error {
  return error instanceof Error ? error : new Error(String(error));
}

/** Like Promise.all, but waits for every promise before it throws, so that a transaction can safely roll back. */
export async function allDone<Result>(promises: Promise<Result>[]): Promise<Result[]> {
  return (await Promise.allSettled(promises)).map((result) => {
    if (result.status === "rejected") throw result.reason;
    return result.value;
  });
}
