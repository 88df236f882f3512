import { setTimeout as sleep } from "node:timers/promises";

export interface PollOptions {
  timeoutMs: number;
  signal?: AbortSignal;
}

/** Looks quickly at first, then every 200 ms. Returns the first truthy result, or null at the time limit. */
export async function pollUntil<T>(
  look: () => T | Promise<T>,
  { timeoutMs, signal }: PollOptions,
): Promise<NonNullable<T> | null> {
  const deadline = performance.now() + timeoutMs;
  for (let pause = 5; ; pause = Math.min(pause * 1.5, 200)) {
    signal?.throwIfAborted();
    const result = await look();
    if (result) return result;
    if (performance.now() >= deadline) return null;
    await sleep(pause, undefined, { signal });
  }
}

/** The value, or null if it fails or is late. For optional information that must not delay a signal. */
export function bestEffort<T>(work: Promise<T>, timeoutMs: number): Promise<T | null> {
  return Promise.race([work.catch(() => null), sleep(timeoutMs, null, { ref: false })]);
}

/** Gives up waiting. The work itself goes on. */
export async function withDeadline<T>(work: Promise<T>, timeoutMs: number): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`no answer within ${timeoutMs / 1000} s`)), timeoutMs);
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}
