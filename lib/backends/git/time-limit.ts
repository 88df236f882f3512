import { setMaxListeners } from "node:events";
import { startTimeLimit } from "@/lib/util/wait";

export const COMMAND_TIMEOUT_MS = 60_000;

/** For each command of a snapshot, which may be the only chance to save the work. */
export const SNAPSHOT_TIMEOUT_MS = 600_000;

/** Runs `work` with a signal that fires at the time limit, or with `abort`. */
export async function withTimeLimit<Result>(
  timeoutMs: number,
  abort: AbortSignal | undefined,
  work: (limit: AbortSignal) => Promise<Result>,
): Promise<Result> {
  abort?.throwIfAborted();
  const limit = new AbortController();
  const cancelLimit = startTimeLimit(timeoutMs, () =>
    limit.abort(new Error(`no answer within ${timeoutMs / 1000} s`)),
  );
  const onAbort = (): void => limit.abort(abort?.reason);
  // One signal may cover a whole fleet's commands, which Node would warn of as a leak.
  if (abort) setMaxListeners(Number.POSITIVE_INFINITY, abort);
  abort?.addEventListener("abort", onAbort);
  try {
    return await work(limit.signal);
  } catch (error) {
    throw limit.signal.aborted ? limit.signal.reason : error;
  } finally {
    cancelLimit();
    abort?.removeEventListener("abort", onAbort);
  }
}
