import { asc, desc, gt } from "drizzle-orm";
import { isAnyNumber } from "@/db/bulk";
import type { Reader } from "@/db/database";
import { type EventRow, events } from "@/db/schema";
import { authorize } from "@/lib/model/authorize";
import type { EventPage, EventView } from "@/lib/model/shapes/log";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { checkFilter, type EventFilter, filterSchema } from "@/lib/store/log/filter";
import { cursor, pageSize, parseInput, queryFlag } from "@/lib/util/parse";
import { withDetails } from "./details";

export const eventListSchema = filterSchema.extend({
  cursor,
  limit: pageSize(100),
  withTasks: queryFlag.describe("Adds the agent's task to each outcome."),
});

function viewEvent(row: EventRow): EventView {
  return { ...row, at: row.at.toISOString() };
}

/** Newest first, from just below `before`. */
export async function findEvents(
  { db, logSearch }: Runtime,
  filter: EventFilter,
  limit: number,
  before?: number,
): Promise<EventView[]> {
  const seqs = await logSearch.find(filter, limit, before);
  if (seqs.length === 0) return [];
  return (await db.select().from(events).where(isAnyNumber(events.seq, seqs)).orderBy(desc(events.seq))).map(
    viewEvent,
  );
}

export async function eventsAfter(db: Reader, seq: number, limit: number): Promise<EventView[]> {
  return (
    await db.select().from(events).where(gt(events.seq, seq)).orderBy(asc(events.seq)).limit(limit)
  ).map(viewEvent);
}

export async function listEvents(ctx: Context, input: unknown): Promise<EventPage> {
  authorize(ctx, "read the log");
  const { cursor, limit, withTasks, ...asked } = parseInput(eventListSchema, input);
  const filter = await checkFilter(ctx.runtime.db, asked);
  const found = await findEvents(ctx.runtime, filter, limit + 1, cursor);
  const page = await withDetails(ctx.runtime, found.slice(0, limit), withTasks);
  return { events: page, next: found.length > limit ? String(page.at(-1)?.seq) : null };
}
