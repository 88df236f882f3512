import { setTimeout as sleep, setImmediate as yieldToEventLoop } from "node:timers/promises";

/** A kill goes this long at most between a request or a write and its next. */
const CLAIM_MS = 150;

/** Long work still gets a slice this often, so that a busy fleet cannot starve it. */
const LONGEST_WAIT_MS = 100;

/** The embedded database shares the event loop, so a search, export or verify must stand aside for a kill. */
export class RightOfWay {
  private claimedAt = Number.NEGATIVE_INFINITY;

  claim(): void {
    this.claimedAt = performance.now();
  }

  /** Awaited between the slices of long work. */
  readonly giveWay = async (): Promise<void> => {
    await yieldToEventLoop();
    if (performance.now() - this.claimedAt < CLAIM_MS) await sleep(LONGEST_WAIT_MS);
  };
}
