import { desc, notLike } from "drizzle-orm";
import { z } from "zod";
import { events } from "@/db/schema";
import { authorize } from "@/lib/model/authorize";
import type { Bucket, Overview } from "@/lib/model/shapes/log";
import type { Context } from "@/lib/runtime/runtime";
import { checkFilter, filterSchema } from "@/lib/store/log/filter";
import { actorName } from "@/lib/store/log/matching";
import type { TimedOutcome } from "@/lib/store/log/outcome-cache";
import { allUsers } from "@/lib/store/users";
import { unique } from "@/lib/util/collections";
import { parseInput } from "@/lib/util/parse";
import { utcOffsetMs } from "@/lib/util/zoned-time";

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
const BUCKET_SIZES = [MINUTE, 5 * MINUTE, 15 * MINUTE, 60 * MINUTE, 360 * MINUTE, DAY, 7 * DAY, 28 * DAY];
const MAX_BUCKETS = 60;
const MIN_BUCKETS = 30;
const MAX_OUTCOMES = 20_000;
const RECENT_EVENTS = 2000;

export const overviewSchema = filterSchema.extend({
  /** Minutes ahead of UTC, so that a day's bucket starts at the reader's midnight. `zone` overrides it. */
  utcOffset: z.coerce.number().int().min(-900).max(900).default(0),
});

/** The buckets reach to `until`, and hold every one of the outcomes. */
function countOverTime(
  outcomes: TimedOutcome[],
  until: number,
  offsetMs: number,
): Pick<Overview, "bucketMs" | "buckets"> {
  const end = outcomes.reduce((latest, { at }) => Math.max(latest, at), until);
  const start = outcomes.reduce((earliest, { at }) => Math.min(earliest, at), end);
  const bucketMs = BUCKET_SIZES.find((size) => (end - start) / size < MAX_BUCKETS) ?? 91 * DAY;
  const bucketOf = (at: number): number => Math.floor((at + offsetMs) / bucketMs);
  const first = Math.min(bucketOf(start), bucketOf(end) - MIN_BUCKETS + 1);
  const buckets = Array.from(
    { length: bucketOf(end) - first + 1 },
    (_, index): Bucket => ({ start: new Date((first + index) * bucketMs - offsetMs).toISOString() }),
  );
  for (const { at, outcome } of outcomes) {
    const bucket = buckets[bucketOf(at) - first] as Bucket;
    bucket[outcome] = (bucket[outcome] ?? 0) + 1;
  }
  return { bucketMs, buckets };
}

export async function logOverview(ctx: Context, input: unknown): Promise<Overview> {
  authorize(ctx, "read the log");
  const { db, logSearch } = ctx.runtime;
  const { utcOffset, ...asked } = parseInput(overviewSchema, input);
  const filter = await checkFilter(db, asked);
  const outcomes = await logSearch.findOutcomes(filter, MAX_OUTCOMES + 1);
  const until = Math.min(Date.now(), (filter.until?.getTime() ?? Number.POSITIVE_INFINITY) - 1);
  const offsetMs = asked.zone ? utcOffsetMs(asked.zone) : utcOffset * MINUTE;

  const recent = await db
    .select({ agent: events.agentName, actor: actorName, workspace: events.workspace })
    .from(events)
    .where(notLike(events.type, "step.%"))
    .orderBy(desc(events.seq))
    .limit(RECENT_EVENTS);
  const choices = (key: keyof (typeof recent)[number]): string[] =>
    unique(recent.flatMap((row) => row[key] ?? [])).sort();
  return {
    ...countOverTime(outcomes.slice(0, MAX_OUTCOMES), until, offsetMs),
    truncated: outcomes.length > MAX_OUTCOMES,
    agents: choices("agent"),
    actors: unique([...choices("actor"), ...(await allUsers(db)).map(({ name }) => name)]).sort(),
    workspaces: choices("workspace"),
  };
}
