import { and, eq, gte, lt, sql } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { events, operations } from "@/db/schema";
import type { Actor } from "@/db/types";
import { idTag } from "@/lib/model/outcome-facts";
import { unique } from "@/lib/util/collections";
import { Bloom, EMPTY_HASH, extendHash, hashOf } from "./bloom";
import type { EventFilter } from "./filter";
import { viewOfEvent } from "./matching";
import { approvers, looksLikeId, looksLikeIdTag, searchedIds, searchedText, wordsOf } from "./searched";

// Each filter of `matching` has its key here. `search.test.ts` checks that the two agree.

export const BLOCK_SIZE = 128;

/** What the events of one block might match. */
export interface BlockSummary {
  earliest: number;
  latest: number;
  keys: Bloom;
  pieces: Bloom;
}

/** A search that is longer than the longest is known by its overlapping pieces. */
const PIECE_LENGTHS = [1, 2, 3, 6];
const LONGEST_PIECE = Math.max(...PIECE_LENGTHS);

/** A search has several pieces to be ruled out by, and a filter may have one key. */
const BITS_PER = { key: 18, piece: 7 };

/** It must make equal at least what any database's `lower` does. */
function folded(text: string): string {
  return text.toLowerCase().replaceAll("ς", "σ").replaceAll("\u0307", "");
}

function addPieces(pieces: Set<number>, text: string, lengths = PIECE_LENGTHS): Set<number> {
  for (let start = 0; start < text.length; start++) {
    let hash = EMPTY_HASH;
    for (let length = 1; length <= LONGEST_PIECE && start + length <= text.length; length++) {
      hash = extendHash(hash, text.charCodeAt(start + length - 1));
      if (lengths.includes(length)) pieces.add(hash);
    }
  }
  return pieces;
}

type Values = Record<string, unknown>;

function keysOf(values: Values): string[] {
  return Object.entries(values).flatMap(([name, value]) =>
    [value].flat().flatMap((one) => (typeof one === "string" && one ? `${name}=${folded(one)}` : [])),
  );
}

/** Most blocks have each common value, so pairs are kept too: `failed` and `wake` may never meet in one event. */
function combinations(facets: string[], isOutcome: boolean): string[] {
  const all = ["", ...facets.flatMap((one, index) => facets.slice(index).map((other) => `${one}&${other}`))];
  return isOutcome ? all.flatMap((key) => [key, `outcome ${key}`]) : all;
}

export async function summariseBlock(db: Reader, block: number): Promise<BlockSummary> {
  const { at, type, actor, channel, agentId, agentName, workspace, operationId, verb, outcome, data } =
    events;
  const rows = await db
    .select({
      ...{ at, type, actor, channel, agentId, agentName, workspace, operationId, verb, outcome },
      text: searchedText,
      ids: searchedIds,
      approvers: sql<Actor[]>`${approvers}`,
      view: viewOfEvent,
      asker: sql<Actor | null>`${data} -> 'requestedBy' -> 'actor'`,
      agents: sql`${data} -> 'agents'`,
      workspaces: sql`${data} -> 'workspaces'`,
      requestId: sql`${data} ->> 'requestId'`,
      batchId: sql`${data} ->> 'batchId'`,
      batchOfOperation: sql`(${db
        .select({ id: operations.batchId })
        .from(operations)
        .where(eq(operations.id, sql`"events"."operation_id"`))})`,
    })
    .from(events)
    .where(and(gte(events.seq, block * BLOCK_SIZE), lt(events.seq, (block + 1) * BLOCK_SIZE)));

  const [keys, seen] = [new Set<string>(), new Set<string>()];
  const [texts, ids] = [new Set<string>(), new Set<string>()];
  for (const row of rows) {
    const { type, view, verb, outcome, channel, actor, asker } = row;
    const facets = keysOf({
      ...{ type, view, verb, outcome, channel },
      actor: [actor, asker, ...row.approvers].flatMap((one) => [one?.name, one?.id]),
      workspace: [row.workspace, row.workspaces].flat(),
    });
    const shape = facets.join();
    if (!seen.has(shape)) for (const key of combinations(unique(facets), outcome !== null)) keys.add(key);
    seen.add(shape);
    for (const key of keysOf({
      agent: [row.agentId, row.agentName, row.agents].flat(),
      tag: row.agentId && idTag(row.agentId),
      operation: row.operationId,
      request: [row.requestId, row.batchId, row.batchOfOperation],
    }))
      keys.add(key);
    for (const line of row.text.split("\n")) texts.add(line);
    for (const id of row.ids.split("\n")) ids.add(id);
  }
  const pieces = new Set<number>();
  for (const text of texts) addPieces(pieces, folded(text));
  for (const id of ids) addPieces(pieces, folded(id), [LONGEST_PIECE]);
  const times = rows.map(({ at }) => at.getTime());
  return {
    earliest: Math.min(...times),
    latest: Math.max(...times),
    keys: new Bloom(new Set([...keys].map(hashOf)), BITS_PER.key),
    pieces: new Bloom(pieces, BITS_PER.piece),
  };
}

type Sieve = (summary: BlockSummary) => boolean;

function hasAnyKey(values: Values): Sieve {
  const keys = keysOf(values).map((key) => [hashOf(key)]);
  return (summary) => keys.some((key) => summary.keys.mayHaveAll(key));
}

function sieveForWord(word: string, filter: EventFilter): Sieve {
  // The longer pieces come last, and rule out the most.
  const pieces = [...addPieces(new Set(), folded(word))].reverse();
  // Of ids, only the longest pieces are kept: the short ones would be in every block.
  const idPieces = looksLikeId(word) && [...addPieces(new Set(), folded(word), [LONGEST_PIECE])];
  const { agents = [], tasks = [], requests = [] } = filter.links?.get(word) ?? {};
  const isLinked = hasAnyKey({
    agent: [...agents, ...tasks],
    request: requests,
    tag: looksLikeIdTag(word) && word,
  });
  return (summary) =>
    summary.pieces.mayHaveAll(pieces) ||
    (idPieces && summary.pieces.mayHaveAll(idPieces)) ||
    isLinked(summary);
}

/** A test that is false only for a block in which no event matches. */
export function sieveFor(filter: EventFilter): Sieve {
  const { type, view, verb, outcome, channel, actor, workspace, agent, operation, request } = filter;
  const facets = keysOf({ type, view, verb, outcome, channel, actor, workspace });
  const keys = [
    ...keysOf({ operation, request }),
    ...combinations(facets, filter.outcomesOnly || Boolean(outcome)).reverse(),
  ].map(hashOf);
  const words = wordsOf(filter.search).map((word) => sieveForWord(word, filter));
  const since = filter.since?.getTime() ?? Number.NEGATIVE_INFINITY;
  const until = filter.until?.getTime() ?? Number.POSITIVE_INFINITY;
  const hasAgent = hasAnyKey({ agent: [agent, ...(filter.renamed ?? [])] });
  return (summary) =>
    summary.latest >= since &&
    summary.earliest < until &&
    summary.keys.mayHaveAll(keys) &&
    (!agent || hasAgent(summary)) &&
    words.every((mayHave) => mayHave(summary));
}
