import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { asc, gt } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { type EventRow, events } from "@/db/schema";
import type { Integrity } from "@/lib/model/shapes/log";
import { FIRST_LINK, hashEvent } from "./chain";
import { type Checkpoints, type Finding, markOf } from "./checkpoints";

const SLICE = 100;

async function* allEvents(db: Reader, giveWay: () => Promise<void>): AsyncGenerator<EventRow, undefined> {
  for (let after = Number.MIN_SAFE_INTEGER; ; await giveWay()) {
    const slice = await db
      .select()
      .from(events)
      .where(gt(events.seq, after))
      .orderBy(asc(events.seq))
      .limit(SLICE);
    yield* slice;
    if (slice.length < SLICE) return;
    after = slice.at(-1)?.seq ?? after;
  }
}

/** Yields each event's signed hash prefix in order, or the reason why the checkpoints cannot vouch for it. */
async function* signedMarks(
  checkpoints: Checkpoints,
  carried: Finding[],
): AsyncGenerator<{ mark: string } | { problem: string }, undefined> {
  const promised = checkpoints.signedThrough;
  let through = 0;
  const broken = (cause: string): { problem: string } => ({
    problem: `Events from ${through + 1} on cannot be vouched for: ${cause}.`,
  });
  for await (const checkpoint of checkpoints.read()) {
    if (!checkpoint) return yield broken("their checkpoint is not signed by this server's key");
    if (checkpoint.afterLoss)
      return yield broken(`the file of checkpoints was found missing at ${checkpoint.at}`);
    if (checkpoint.seq - checkpoint.marks.length !== through)
      return yield broken("their checkpoint was removed");
    if (checkpoint.finding) carried.push(checkpoint.finding);
    for (const mark of checkpoint.marks) yield { mark };
    through = checkpoint.seq;
  }
  if (through < promised) yield broken("their checkpoints were removed");
}

function faultOf(
  event: EventRow,
  previous: { seq: number; hash: string },
  mark: string | undefined,
): string | null {
  const seq = previous.seq + 1;
  if (event.seq !== seq) return `Event ${seq} was removed or moved.`;
  if (event.hash !== hashEvent(previous.hash, event)) return `Event ${seq} was changed or moved.`;
  return mark && mark !== markOf(event.hash)
    ? `Event ${seq} is not the one that was signed: the log was rewritten from there.`
    : null;
}

/** Walks the hash chain and the signed checkpoints side by side, up to the first disagreement. */
export async function verifyChain(
  db: Reader,
  checkpoints: Checkpoints,
  giveWay: () => Promise<void> = yieldToEventLoop,
): Promise<Integrity> {
  let previous = { seq: 0, hash: FIRST_LINK };
  const result = (problem: string | null): Integrity => ({
    ok: !problem,
    events: previous.seq,
    firstBadSeq: problem ? previous.seq + 1 : null,
    problem,
    checkedAt: new Date().toISOString(),
  });
  const carried: Finding[] = [];
  const marks = signedMarks(checkpoints, carried);
  // The checkpoints are opened first, so every event that they cover is there to be read.
  let signed = (await marks.next()).value;
  try {
    for await (const event of allEvents(db, giveWay)) {
      const problem =
        faultOf(event, previous, signed && "mark" in signed ? signed.mark : undefined) ??
        (signed && "problem" in signed ? signed.problem : null);
      if (problem) return result(problem);
      previous = event;
      signed = (await marks.next()).value;
    }
    const [finding] = carried;
    if (!signed && finding)
      return { ...result(finding.problem), ...finding, events: finding.firstBadSeq - 1 };
    if (!signed) return result(null);
    return result(
      "problem" in signed
        ? signed.problem
        : `The log was cut: event ${previous.seq + 1} was signed, and is gone with all after it.`,
    );
  } finally {
    await marks.return(undefined);
  }
}
