import { onTestFinished } from "vitest";
import type { Clock } from "@/lib/util/clock";

const ahead = { dateMs: 0, monotonicMs: 0 };

/** The clock of a server that `startInProcess` runs. It keeps real time, plus what a test skips. */
export const testClock: Clock = {
  now: () => new Date(Date.now() + ahead.dateMs),
  monotonicMs: () => performance.now() + ahead.monotonicMs,
};

/** Events, runs and steps are stamped with the real date and would all look old, so it returns when the test ends. */
export function skipAhead(ms: number): void {
  ahead.dateMs += ms;
  ahead.monotonicMs += ms;
  onTestFinished(() => {
    ahead.dateMs = 0;
  });
}

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

export function jumpTo(time: Date): void {
  skipAhead(time.getTime() - testClock.now().getTime());
}
