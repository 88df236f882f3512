import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { Reader } from "@/db/database";
import type { EventView } from "@/lib/model/shapes/log";
import type { Runtime } from "@/lib/runtime/runtime";
import { eventsAfter } from "@/lib/use-cases/log/list";
import { KeyedMutex } from "@/lib/util/keyed-mutex";

const SLICE = 200;

/** Calls `onEvent` once for each event, in order, and only after it is committed. */
export class LogFollower {
  private readonly mutex = new KeyedMutex();

  constructor(
    private seq: number,
    private readonly onEvent: (event: EventView) => void,
  ) {}

  catchUp(db: Reader): Promise<void> {
    return this.mutex.runExclusive("read", async () => {
      for (;;) {
        const events = await eventsAfter(db, this.seq, SLICE);
        for (const event of events) {
          this.seq = event.seq;
          this.onEvent(event);
        }
        if (events.length < SLICE) return;
        await yieldToEventLoop();
      }
    });
  }
}

/** Copies the lifecycle log to the server's own, at level `info`. */
export function eventPrinter({ db, logger, startSeq }: Runtime): () => Promise<void> {
  const follower = new LogFollower(startSeq, ({ summary, data, hash: _, ...event }) =>
    logger.info({ ...event, requestId: data.requestId }, summary),
  );
  return async () => (logger.isLevelEnabled("info") ? follower.catchUp(db) : undefined);
}
