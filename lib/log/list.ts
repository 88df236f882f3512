import { setImmediate as nextTurn } from "node:timers/promises";
import { and, asc, desc, gt, gte, lt, max } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { type EventRow, events } from "@/db/schema";
import { authorize } from "@/lib/auth/authorize";
import type { Context } from "@/lib/runtime/runtime";
import { cursor, pageSize, parseInput } from "@/lib/util/parse";
import { checkFilter, type EventFilter, filterSchema, matching } from "./filter";

export type EventView = Omit<EventRow, "at"> & { at: string };

export interface EventPage {
  events: EventView[];
  next: string | null;
}

export const eventListSchema = filterSchema.extend({ cursor, limit: pageSize(100) });

/** No one query looks at more events than this, however rare the thing searched for. */
const WINDOW = 5000;

function viewEvent(row: EventRow): EventView {
  return { ...row, at: row.at.toISOString() };
}

export async function lastSeq(db: Reader): Promise<number> {
  const [last] = await db.select({ seq: max(events.seq) }).from(events);
  return last?.seq ?? 0;
}

/** Newest first, from just below `before`. */
export async function findEvents(
  db: Reader,
  filter: EventFilter,
  limit: number,
  before?: number,
): Promise<EventView[]> {
  const found: EventRow[] = [];
  const newest = Math.min(before ?? Number.POSITIVE_INFINITY, (await lastSeq(db)) + 1);
  for (let upper = newest; upper > 1 && found.length < limit; upper -= WINDOW) {
    const inWindow = and(lt(events.seq, upper), gte(events.seq, upper - WINDOW), matching(filter));
    found.push(
      ...(await db
        .select()
        .from(events)
        .where(inWindow)
        .orderBy(desc(events.seq))
        .limit(limit - found.length)),
    );
    await nextTurn();
  }
  return found.map(viewEvent);
}

export async function eventsAfter(db: Reader, seq: number, limit: number): Promise<EventView[]> {
  return (
    await db.select().from(events).where(gt(events.seq, seq)).orderBy(asc(events.seq)).limit(limit)
  ).map(viewEvent);
}

export async function listEvents(ctx: Context, input: unknown): Promise<EventPage> {
  authorize(ctx, "read the log");
  const { cursor, limit, ...asked } = parseInput(eventListSchema, input);
  const filter = await checkFilter(ctx.runtime.db, asked);
  const found = await findEvents(ctx.runtime.db, filter, limit + 1, cursor);
  const page = found.slice(0, limit);
  return { events: page, next: found.length > limit ? String(page.at(-1)?.seq) : null };
}
