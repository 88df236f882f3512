const SHORTEST_MS = 1000;
const MS_PER_AGENT = 10;

/** Between the full passes over a large fleet, the agents that have printed or are at work are looked at this often. */
export const GLANCE_MS = 1900;

/** With those glances, a full pass has only silent work left to find, and can come this much less often. */
export const PASSES_WITH_GLANCES = 3;

/** The time between passes over every agent. It grows with the fleet, so that the cost per second stays flat. */
export function fullPassInterval(agentCount: number): number {
  return Math.max(SHORTEST_MS, agentCount * MS_PER_AGENT);
}

/** Throttles a loop that ticks more often than a large fleet can afford. */
export class Pace {
  private dueAt = 0;

  get isDue(): boolean {
    return performance.now() >= this.dueAt;
  }

  hurry(): void {
    this.dueAt = 0;
  }

  /** Due slightly early, so that a tick just before the interval ends is not skipped. */
  rest(agentCount: number, passes = 1): void {
    this.dueAt = performance.now() + passes * fullPassInterval(agentCount) - SHORTEST_MS / 10;
  }
}
