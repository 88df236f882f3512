import { setTimeout as sleep, setImmediate as yieldToEventLoop } from "node:timers/promises";

/** The longest gap between two calls or writes of one kill. */
const CLAIM_MS = 150;

/** Long work still gets a slice this often, so that a busy fleet cannot starve it. */
const LONGEST_WAIT_MS = 100;

/** The embedded database shares the event loop, so a long search, export or check must yield to a kill. */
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
