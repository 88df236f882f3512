/** What the rules that depend on time read, so that a test can move it. Waits for a process use real time. */
export interface Clock {
  now(): Date;
  /** For lengths of time that a change of the date, or a laptop's sleep, must not stretch. */
  monotonicMs(): number;
}

export const systemClock: Clock = {
  now: () => new Date(),
  monotonicMs: () => performance.now(),
};

export function msSince(clock: Clock, moment: Date): number {
  return clock.now().getTime() - moment.getTime();
}

export function fromNow(clock: Clock, ms: number): Date {
  return new Date(clock.now().getTime() + ms);
}

/** The time zone of this process, or of this browser. */
export function ownTimeZone(): string {
  return new Intl.DateTimeFormat().resolvedOptions().timeZone;
}

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;
