const SHORTEST_MS = 1000;
const MS_PER_AGENT = 10;

/** How long a look at every agent stays good. Looks thin out as the fleet grows, so their cost does not. */
export function fullPassInterval(agentCount: number): number {
  return Math.max(SHORTEST_MS, agentCount * MS_PER_AGENT);
}

/** For a loop that ticks more often than a large fleet can afford. */
export class Pace {
  private dueAt = 0;

  get isDue(): boolean {
    return performance.now() >= this.dueAt;
  }

  hurry(): void {
    this.dueAt = 0;
  }

  /** The loop's last tick before the time is up counts as on time. */
  rest(agentCount: number, passes = 1): void {
    this.dueAt = performance.now() + passes * fullPassInterval(agentCount) - SHORTEST_MS / 10;
  }
}
