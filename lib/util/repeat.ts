export interface Repeater {
  /** Resolves after a run that began later than this call. */
  now(): Promise<void>;
  stop(): Promise<void>;
}

/** Runs a task at an interval. Runs never overlap, and a failed one does not end the loop. */
export function repeat(
  task: () => Promise<void>,
  intervalMs: number,
  onError: (error: unknown) => void,
): Repeater {
  let stopped = false;
  let latest: Promise<void> = Promise.resolve();
  let queued = false;
  let timer = setTimeout(now, intervalMs);

  function now(): Promise<void> {
    if (queued || stopped) return latest;
    queued = true;
    latest = latest.then(async () => {
      queued = false;
      clearTimeout(timer);
      if (stopped) return;
      await task().catch(onError);
      if (!stopped) timer = setTimeout(now, intervalMs);
    });
    return latest;
  }

  return {
    now,
    stop: () => {
      stopped = true;
      clearTimeout(timer);
      return latest;
    },
  };
}
