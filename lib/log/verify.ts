import { setImmediate as nextTurn } from "node:timers/promises";
import { asc, gt } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { events } from "@/db/schema";
import { authorize } from "@/lib/auth/authorize";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { FIRST_LINK, hashEvent } from "./chain";

export interface Integrity {
  ok: boolean;
  /** How many events were found whole. */
  events: number;
  firstBadSeq: number | null;
  checkedAt: string;
}

/** The database shares the event loop, so a long read goes in slices that a kill can get between. */
const SLICE = 250;

export async function verifyChain(db: Reader): Promise<Integrity> {
  let previous = { seq: 0, hash: FIRST_LINK };
  const result = (firstBadSeq: number | null): Integrity => ({
    ok: firstBadSeq === null,
    events: previous.seq,
    firstBadSeq,
    checkedAt: new Date().toISOString(),
  });
  for (;;) {
    const slice = await db
      .select()
      .from(events)
      .where(gt(events.seq, previous.seq))
      .orderBy(asc(events.seq))
      .limit(SLICE);
    for (const event of slice) {
      if (event.seq !== previous.seq + 1 || event.hash !== hashEvent(previous.hash, event))
        return result(previous.seq + 1);
      previous = event;
    }
    if (slice.length < SLICE) return result(null);
    await nextTurn();
  }
}

export async function checkLog(runtime: Runtime): Promise<Integrity> {
  runtime.integrity = await verifyChain(runtime.db);
  runtime.changes.publish("records");
  return runtime.integrity;
}

export function verifyLog(ctx: Context): Promise<Integrity> {
  authorize(ctx, "read the log");
  return checkLog(ctx.runtime);
}

export function lastIntegrityCheck(ctx: Context): Integrity | null {
  authorize(ctx, "read the log");
  return ctx.runtime.integrity;
}
