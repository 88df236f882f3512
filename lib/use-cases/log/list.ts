import { asc, desc, gt } from "drizzle-orm";
import { isAnyNumber } from "@/db/bulk";
import type { Reader } from "@/db/database";
import { type EventRow, events } from "@/db/schema";
import { authorize } from "@/lib/model/authorize";
import type { EventPage, EventView } from "@/lib/model/shapes/log";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { checkFilter, type EventFilter, filterSchema } from "@/lib/store/log/filter";
import { renamedAgents } from "@/lib/store/names";
import { cursor, pageSize, parseInput } from "@/lib/util/parse";

export const eventListSchema = filterSchema.extend({ cursor, limit: pageSize(100) });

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

/** An event keeps the name that it was written with, since that is part of its hash. */
async function withCurrentNames(db: Reader, page: EventView[]): Promise<EventView[]> {
  const names = new Map((await renamedAgents(db)).map(({ id, name }) => [id, name]));
  return page.map((event) => {
    const currentName = names.get(event.agentId ?? "");
    return currentName && currentName !== event.agentName ? { ...event, currentName } : event;
  });
}

export async function listEvents(ctx: Context, input: unknown): Promise<EventPage> {
  authorize(ctx, "read the log");
  const { cursor, limit, ...asked } = parseInput(eventListSchema, input);
  const filter = await checkFilter(ctx.runtime.db, asked);
  const found = await findEvents(ctx.runtime, filter, limit + 1, cursor);
  const page = await withCurrentNames(ctx.runtime.db, found.slice(0, limit));
  return { events: page, next: found.length > limit ? String(page.at(-1)?.seq) : null };
}
