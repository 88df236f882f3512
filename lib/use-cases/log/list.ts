import { asc, desc, gt } from "drizzle-orm";
import { isAnyNumber } from "@/db/bulk";
import type { Reader } from "@/db/database";
import { type EventRow, events } from "@/db/schema";
import type { Receipt } from "@/db/types";
import { authorize } from "@/lib/model/authorize";
import type { EventPage, EventView } from "@/lib/model/shapes/log";
import { spendAtOutcome } from "@/lib/runtime/meters/outcome-spend";
import { taskOf } from "@/lib/runtime/meters/readings";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { checkFilter, type EventFilter, filterSchema } from "@/lib/store/log/filter";
import { meteredAgents } from "@/lib/store/metered-agents";
import { renamedAgents } from "@/lib/store/names";
import { cursor, pageSize, parseInput, queryFlag } from "@/lib/util/parse";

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

/** An event keeps the name that it was written with, since that is part of its hash. */
async function withCurrentNames(db: Reader, page: EventView[]): Promise<EventView[]> {
  const names = new Map((await renamedAgents(db)).map(({ id, name }) => [id, name]));
  return page.map((event) => {
    const currentName = names.get(event.agentId ?? "");
    return currentName && currentName !== event.agentName ? { ...event, currentName } : event;
  });
}

/** A task is read from its agent and never written to the log, so that a purge removes it. */
async function withSpendAndTasks(
  runtime: Runtime,
  page: EventView[],
  withTasks: boolean,
): Promise<EventView[]> {
  const agents = await meteredAgents(
    runtime.db,
    page.flatMap(({ outcome, agentId }) => (outcome && agentId) || []),
  );
  return page.map((event) => {
    const agent = event.outcome && agents.get(event.agentId ?? "");
    if (!agent) return event;
    const stored = (event.data.receipt as Partial<Receipt> | undefined)?.spend;
    const spend = spendAtOutcome(runtime, agent, { ...event, stored });
    const task = withTasks && taskOf(runtime, agent);
    return { ...event, ...(spend && { spend }), ...(task && { task }) };
  });
}

export async function listEvents(ctx: Context, input: unknown): Promise<EventPage> {
  authorize(ctx, "read the log");
  const { cursor, limit, withTasks, ...asked } = parseInput(eventListSchema, input);
  const filter = await checkFilter(ctx.runtime.db, asked);
  const found = await findEvents(ctx.runtime, filter, limit + 1, cursor);
  const named = await withCurrentNames(ctx.runtime.db, found.slice(0, limit));
  const page = await withSpendAndTasks(ctx.runtime, named, withTasks);
  return { events: page, next: found.length > limit ? String(page.at(-1)?.seq) : null };
}
