import { count, desc, notLike, sql } from "drizzle-orm";
import { z } from "zod";
import { isAnyNumber } from "@/db/bulk";
import { events } from "@/db/schema";
import { authorize } from "@/lib/model/authorize";
import type { Bucket, Overview } from "@/lib/model/shapes/log";
import type { Context } from "@/lib/runtime/runtime";
import { actorName, filterSchema, withRenamed } from "@/lib/store/log/filter";
import { allUsers } from "@/lib/store/users";
import { unique } from "@/lib/util/collections";
import { parseInput } from "@/lib/util/parse";

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
const BUCKET_SIZES = [MINUTE, 5 * MINUTE, 15 * MINUTE, 60 * MINUTE, 360 * MINUTE, DAY, 7 * DAY];
const MAX_BUCKETS = 60;
const MIN_BUCKETS = 30;
const MAX_OUTCOMES = 500;
const RECENT_EVENTS = 2000;

export const overviewSchema = filterSchema.extend({
  /** Minutes ahead of UTC, so that a day's bucket starts at the reader's midnight. */
  utcOffset: z.coerce.number().int().min(-900).max(900).default(0),
});

export async function logOverview(ctx: Context, input: unknown): Promise<Overview> {
  authorize(ctx, "read the log");
  const { db, logSearch } = ctx.runtime;
  const { utcOffset, ...asked } = parseInput(overviewSchema, input);
  const filter = await withRenamed(db, asked);
  const end = Math.min(Date.now(), (filter.until?.getTime() ?? Number.POSITIVE_INFINITY) - 1);
  const earliest = new Date(end - MAX_BUCKETS * 7 * DAY);
  const since = filter.since && filter.since > earliest ? filter.since : earliest;
  const seqs = await logSearch.find({ ...filter, since, outcomesOnly: true }, MAX_OUTCOMES + 1);
  const where = isAnyNumber(events.seq, seqs.slice(0, MAX_OUTCOMES));

  const [first] = await db.select({ at: events.at }).from(events).where(where).orderBy(events.seq).limit(1);
  const span = end - (first?.at.getTime() ?? end);
  const bucketMs = BUCKET_SIZES.find((size) => span / size < MAX_BUCKETS) ?? 7 * DAY;
  const offsetMs = utcOffset * MINUTE;
  const bucketOf = sql<number>`floor((extract(epoch from ${events.at}) * 1000 + ${offsetMs}) / ${bucketMs})::int`;
  const counts = await db
    .select({ bucket: bucketOf, outcome: events.outcome, count: count() })
    .from(events)
    .where(where)
    .groupBy(sql`1`, events.outcome);

  const last = Math.floor((end + offsetMs) / bucketMs);
  const length = Math.max(MIN_BUCKETS, Math.ceil(span / bucketMs) + 1);
  const buckets = Array.from({ length }, (_, index): Bucket => {
    const bucket = last - length + 1 + index;
    const tallies = counts.filter((row) => row.bucket === bucket).map((row) => [row.outcome, row.count]);
    return { start: new Date(bucket * bucketMs - offsetMs).toISOString(), ...Object.fromEntries(tallies) };
  });

  const recent = await db
    .select({ agent: events.agentName, actor: actorName, workspace: events.workspace })
    .from(events)
    .where(notLike(events.type, "step.%"))
    .orderBy(desc(events.seq))
    .limit(RECENT_EVENTS);
  const choices = (key: keyof (typeof recent)[number]): string[] =>
    unique(recent.flatMap((row) => row[key] ?? [])).sort();
  return {
    bucketMs,
    buckets,
    truncated: seqs.length > MAX_OUTCOMES,
    agents: choices("agent"),
    actors: unique([...choices("actor"), ...(await allUsers(db)).map(({ name }) => name)]).sort(),
    workspaces: choices("workspace"),
  };
}
