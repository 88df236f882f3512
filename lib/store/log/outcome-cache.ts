import type { Outcome } from "@/db/types";
import type { EventFilter } from "./filter";

export interface TimedOutcome {
  seq: number;
  /** Milliseconds since 1970. */
  at: number;
  outcome: Outcome;
}

/** By the number of each block's first event. */
type Blocks = Map<number, TimedOutcome[]>;

const MOST_FILTERS = 8;

/** An open chart asks again after every event. A full block never changes, so it is read once for each filter. */
export class OutcomeCache {
  private readonly byFilter = new Map<string, Blocks>();

  /** The filter's links are part of the key, since a task or a name can change. */
  blocksFor({ links = new Map(), ...filter }: EventFilter): Blocks {
    const key = JSON.stringify([filter, [...links]]);
    const blocks = this.byFilter.get(key) ?? new Map();
    // A map keeps its order, so its first key is the one that has gone unused for longest.
    this.byFilter.delete(key);
    this.byFilter.set(key, blocks);
    const [oldest = key] = this.byFilter.keys();
    if (this.byFilter.size > MOST_FILTERS) this.byFilter.delete(oldest);
    return blocks;
  }
}
