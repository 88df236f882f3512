import { setTimeout as sleep } from "node:timers/promises";

interface PollOptions {
  timeoutMs: number;
  signal?: AbortSignal;
  /** Shorter for a look that costs next to nothing. */
  firstPauseMs?: number;
}

/** Looks quickly at first, then every 200 ms. Returns the first truthy result, or null at the time limit. */
export async function pollUntil<T>(
  look: () => T | Promise<T>,
  { timeoutMs, signal, firstPauseMs = 5 }: PollOptions,
): Promise<NonNullable<T> | null> {
  const deadline = performance.now() + timeoutMs;
  for (let pause = firstPauseMs; ; pause = Math.min(pause * 1.5, 200)) {
    signal?.throwIfAborted();
    // A slow look may have missed what happened in time, so only one that began late is the last.
    const isLast = performance.now() >= deadline;
    const result = await look();
    if (result) return result;
    if (isLast) return null;
    await sleep(pause, undefined, { signal });
  }
}

const SLICE_MS = 250;

/**
 * A time limit for an answer from outside. Returns a function that cancels it. Node runs timers before it reads
 * input, so after a stall of this process a plain timer would fire with the answer waiting unread. This one
 * counts the time in slices, and a stall as one slice.
 */
export function startTimeLimit(timeoutMs: number, onLate: () => void): () => void {
  let timer: NodeJS.Timeout;
  function wait(leftMs: number): void {
    // The last wait lets the event loop read its input once more.
    const next = leftMs > 0 ? () => wait(leftMs - SLICE_MS) : onLate;
    timer = setTimeout(next, Math.max(1, Math.min(leftMs, SLICE_MS)));
  }
  wait(timeoutMs);
  return () => clearTimeout(timer);
}

/** A time limit that starts again for as long as `shouldKeepWaiting` says so. Returns a function that cancels it. */
export function startRenewableLimit(
  timeoutMs: number,
  shouldKeepWaiting: (waitedMs: number) => Promise<boolean>,
  onLate: (waitedMs: number) => void,
): () => void {
  let isCancelled = false;
  let cancel = startTimeLimit(timeoutMs, () => ask(timeoutMs));
  async function ask(waitedMs: number): Promise<void> {
    const keepsWaiting = await shouldKeepWaiting(waitedMs).catch(() => false);
    if (isCancelled) return;
    if (keepsWaiting) cancel = startTimeLimit(timeoutMs, () => ask(waitedMs + timeoutMs));
    else onLate(waitedMs);
  }
  return () => {
    isCancelled = true;
    cancel();
  };
}

/** The value, or null if it fails or is late. For optional information that must not delay a signal. */
export function bestEffort<T>(work: Promise<T>, timeoutMs: number): Promise<T | null> {
  return withDeadline(work, timeoutMs).catch(() => null);
}

/** Gives up waiting. The work itself goes on. */
export function withDeadline<T>(work: Promise<T>, timeoutMs: number): Promise<T> {
  return new Promise((resolve, reject) => {
    const cancel = startTimeLimit(timeoutMs, () =>
      reject(new Error(`no answer within ${timeoutMs / 1000} s`)),
    );
    work.then(resolve, reject).finally(cancel);
  });
}
