import { type SQL, sql } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { events } from "@/db/schema";
import type { Outcome } from "@/db/types";
import { BLOCK_SIZE, type BlockSummary, sieveFor, summariseBlock } from "./block-summary";
import { type EventFilter, matching } from "./filter";
import { lastSeq } from "./head";

/** No query reads more blocks than this, so none holds the database for long. */
const MOST_BLOCKS = 8;
/** Outcomes have an index, and are a small part of a block. */
const MOST_BLOCKS_OF_OUTCOMES = 32;

export interface TimedOutcome {
  /** Milliseconds since 1970. */
  at: number;
  outcome: Outcome;
}

/**
 * Finds events by reading only the blocks that might hold one. The summaries are in memory and made again at
 * each start, so nobody can hide an event by editing them. A block that has none yet is simply read.
 */
export class LogSearch {
  private readonly summaries: BlockSummary[] = [];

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
  find(filter: EventFilter, limit: number, before = Number.POSITIVE_INFINITY): Promise<number[]> {
    return this.collect(sql`seq`, filter, limit, before);
  }

  /** The newest matching outcomes, newest first. */
  findOutcomes(filter: EventFilter, limit: number): Promise<TimedOutcome[]> {
    const item = sql`json_build_object('at', round(extract(epoch from at) * 1000), 'outcome', outcome)`;
    return this.collect(item, { ...filter, outcomesOnly: true }, limit, Number.POSITIVE_INFINITY);
  }

  private async collect<Item>(
    item: SQL,
    filter: EventFilter,
    limit: number,
    before: number,
  ): Promise<Item[]> {
    const upper = Math.min(before, (await lastSeq(this.db)) + 1);
    const mayMatch = sieveFor(filter);
    const mostBlocks = filter.outcomesOnly && !filter.search ? MOST_BLOCKS_OF_OUTCOMES : MOST_BLOCKS;
    const found: Item[] = [];
    let block = Math.floor((upper - 1) / BLOCK_SIZE);
    for (let round = 0; block >= 0 && found.length < limit; round++) {
      const starts: number[] = [];
      for (; block >= 0 && starts.length < Math.min(2 << round, mostBlocks); block--) {
        const summary = this.summaries[block];
        if (!summary || mayMatch(summary)) starts.push(block * BLOCK_SIZE);
      }
      if (starts.length === 0) break;
      if (round > 0) await this.giveWay();
      found.push(...(await this.read<Item>(item, filter, starts, upper)));
      round = Math.min(round, MOST_BLOCKS);
    }
    return found.slice(0, limit);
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
