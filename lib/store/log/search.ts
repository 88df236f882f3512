import { type SQL, sql } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { events } from "@/db/schema";
import { groupBy } from "@/lib/util/collections";
import { BLOCK_SIZE, type BlockSummary, sieveFor, summariseBlock } from "./block-summary";
import type { EventFilter } from "./filter";
import { lastSeq } from "./head";
import { matching } from "./matching";
import { OutcomeCache, type TimedOutcome } from "./outcome-cache";

/** No query reads more blocks than this, so none holds the database for long. */
const MOST_BLOCKS = 8;
/** Outcomes have an index, and are a small part of a block. */
const MOST_BLOCKS_OF_OUTCOMES = 32;

const TIMED_OUTCOME = sql`json_build_object('seq', seq, 'at', round(extract(epoch from at) * 1000), 'outcome', outcome)`;

/**
 * Finds events by reading only the blocks that might hold one. The summaries are in memory and made again at
 * each start, so nobody can hide an event by editing them. A block that has none yet is simply read.
 */
export class LogSearch {
  private readonly summaries: BlockSummary[] = [];
  private readonly outcomeCache = new OutcomeCache();

  constructor(
    private readonly db: Reader,
    private readonly giveWay: () => Promise<void>,
  ) {}

  /** Summarises each block that has become full. */
  async catchUp(abort: AbortSignal): Promise<void> {
    const full = Math.floor(((await lastSeq(this.db)) + 1) / BLOCK_SIZE);
    while (this.summaries.length < full && !abort.aborted) {
      await this.giveWay();
      this.summaries.push(await summariseBlock(this.db, this.summaries.length));
    }
  }

  /** How many of the newest events a search must read one by one. */
  async backlog(): Promise<number> {
    return (await lastSeq(this.db)) + 1 - this.summaries.length * BLOCK_SIZE;
  }

  /** The numbers of the newest matching events below `before`, newest first. */
  async find(filter: EventFilter, limit: number, before = Number.POSITIVE_INFINITY): Promise<number[]> {
    const upper = Math.min(before, (await lastSeq(this.db)) + 1);
    const found: number[] = [];
    let queries = 0;
    for (const starts of this.candidates(filter, upper)) {
      if (queries++ > 0) await this.giveWay();
      found.push(...(await this.read<number>(sql`seq`, filter, starts, upper)));
      if (found.length >= limit) break;
    }
    return found.slice(0, limit);
  }

  /** The newest matching outcomes, newest first. */
  async findOutcomes({ since, until, ...others }: EventFilter, limit: number): Promise<TimedOutcome[]> {
    const upper = (await lastSeq(this.db)) + 1;
    // Times are applied afterwards: one such as 7d moves with every call, and would never be in the cache.
    const filter = { ...others, outcomesOnly: true };
    const isInSpan = ({ at }: TimedOutcome): boolean =>
      !(since && at < since.getTime()) && !(until && at >= until.getTime());
    const cached = this.outcomeCache.blocksFor(filter);
    const found: TimedOutcome[] = [];
    for (const starts of this.candidates({ ...filter, since, until }, upper)) {
      const unread = starts.filter((start) => !cached.has(start));
      if (unread.length > 0) await this.giveWay();
      const fresh = groupBy(
        unread.length > 0 ? await this.read<TimedOutcome>(TIMED_OUTCOME, filter, unread, upper) : [],
        ({ seq }) => seq - (seq % BLOCK_SIZE),
      );
      for (const start of starts) {
        const outcomes = cached.get(start) ?? fresh.get(start) ?? [];
        if (start + BLOCK_SIZE <= upper) cached.set(start, outcomes);
        found.push(...outcomes.filter(isInSpan));
      }
      if (found.length >= limit) break;
    }
    return found.slice(0, limit);
  }

  /** Where the blocks that might match start, newest first, in groups that one query can read. */
  private *candidates(filter: EventFilter, upper: number): Generator<number[]> {
    const mayMatch = sieveFor(filter);
    const mostBlocks = filter.outcomesOnly && !filter.search ? MOST_BLOCKS_OF_OUTCOMES : MOST_BLOCKS;
    let block = Math.floor((upper - 1) / BLOCK_SIZE);
    for (let size = 2; block >= 0; size = Math.min(2 * size, mostBlocks)) {
      const starts: number[] = [];
      for (; block >= 0 && starts.length < size; block--) {
        const summary = this.summaries[block];
        if (!summary || mayMatch(summary)) starts.push(block * BLOCK_SIZE);
      }
      if (starts.length > 0) yield starts;
    }
  }

  /** `offset 0` keeps the planner from trading these ranges for a scan of some other index. */
  private async read<Item>(item: SQL, filter: EventFilter, starts: number[], upper: number): Promise<Item[]> {
    const inBlocks = sql`unnest(${`{${starts}}`}::text::bigint[]) as block(start) cross join lateral (
      select * from ${events} where seq >= start and seq < least(start + ${BLOCK_SIZE}::int, ${upper}::bigint)
      ${filter.outcomesOnly ? sql`and outcome is not null` : sql``} offset 0
    ) as events`;
    const [row] = await this.db
      .select({ items: sql<Item[] | null>`json_agg(${item} order by seq desc)` })
      .from(inBlocks)
      .where(matching(filter));
    return row?.items ?? [];
  }
}
