import { and, eq, gte, inArray, sql } from "drizzle-orm";
import { insertionInto, isAnyNumber, isAnyOf, runNow } from "@/db/bulk";
import type { Reader, Transaction } from "@/db/database";
import {
  type AgentRow,
  agents,
  countedResponses,
  type SpendRow,
  spend,
  type TranscriptCursorRow,
  transcriptCursors,
} from "@/db/schema";
import { agentUpdates } from "./agents";

interface Counted {
  agents: (Pick<AgentRow, "id" | "metered"> & Partial<Pick<AgentRow, "askedTask">>)[];
  rows: SpendRow[];
  cursors: TranscriptCursorRow[];
  hashes: number[];
}

const SUMMED = [
  spend.inputTokens,
  spend.outputTokens,
  spend.cacheReadTokens,
  spend.cacheWriteTokens,
  spend.costUsd,
];

const ADD_TO_EARLIER = sql.raw(
  `on conflict (agent_id, at, model, basis) do update set ${SUMMED.map(({ name }) => `${name} = spend.${name} + excluded.${name}`).join(", ")}`,
);

const MOVE_CURSOR = sql`on conflict (id) do update
  set agent_id = excluded.agent_id, byte_offset = excluded.byte_offset, memory = excluded.memory`;

const addSpend = insertionInto(spend, ADD_TO_EARLIER);
const moveCursors = insertionInto(transcriptCursors, MOVE_CURSOR);
const markCounted = insertionInto(countedResponses, sql`on conflict do nothing`);

/** An agent's last reading can come after a purge, also from another replica. */
async function withoutPurged(tx: Transaction, totals: Counted["agents"]): Promise<Counted["agents"]> {
  const purged = await tx
    .select({ id: agents.id, runId: agents.runId })
    .from(agents)
    .where(
      and(
        isAnyOf(
          agents.id,
          totals.map(({ id }) => id),
        ),
        sql`${agents.metered} ->> 'purgedRun' = ${agents.runId}`,
      ),
    );
  return totals.map((total) => {
    const purgedRun = purged.find(({ id }) => id === total.id)?.runId;
    return purgedRun && total.metered
      ? { id: total.id, askedTask: null, metered: { ...total.metered, conversations: [], purgedRun } }
      : total;
  });
}

export async function storeCounted(
  tx: Transaction,
  { agents: totals, rows, cursors, hashes }: Counted,
): Promise<void> {
  const at = new Date();
  await runNow(tx, ...agentUpdates(await withoutPurged(tx, totals)));
  if (rows.length > 0) await runNow(tx, addSpend(rows));
  if (cursors.length > 0) await runNow(tx, moveCursors(cursors));
  if (hashes.length > 0) await runNow(tx, markCounted(hashes.map((hash) => ({ hash, at }))));
}

export function findCursors(db: Reader, ids: string[]): Promise<TranscriptCursorRow[]> {
  return db.select().from(transcriptCursors).where(isAnyOf(transcriptCursors.id, ids));
}

/** Those of these hashes that have been counted. */
export async function findCounted(db: Reader, hashes: number[]): Promise<Set<number>> {
  const rows = await db
    .select({ hash: countedResponses.hash })
    .from(countedResponses)
    .where(isAnyNumber(countedResponses.hash, hashes));
  return new Set(rows.map(({ hash }) => hash));
}

export interface SpendFilter {
  since: Date;
  agentIds?: string[];
}

export function storedSpend(db: Reader, { since, agentIds }: SpendFilter): Promise<SpendRow[]> {
  return db
    .select()
    .from(spend)
    .where(and(gte(spend.at, since), agentIds && isAnyOf(spend.agentId, agentIds)));
}

export type Descendant = Pick<AgentRow, "id" | "parentId" | "metered" | "askedTask" | "phase" | "frozen">;

/** Every agent below these, ended ones too. */
export function descendantsWithUsage(db: Reader, ids: string[]): Promise<Descendant[]> {
  const below = sql`(with recursive below as (
    select id from ${agents} where ${isAnyOf(agents.parentId, ids)}
    union select child.id from ${agents} child join below on child.parent_id = below.id
  ) select id from below)`;
  const { id, parentId, metered, askedTask, phase, frozen } = agents;
  return db
    .select({ id, parentId, metered, askedTask, phase, frozen })
    .from(agents)
    .where(inArray(agents.id, below));
}

export async function storedMeterOf(
  db: Reader,
  id: string,
): Promise<Pick<AgentRow, "metered" | "askedTask"> | undefined> {
  const [row] = await db
    .select({ metered: agents.metered, askedTask: agents.askedTask })
    .from(agents)
    .where(eq(agents.id, id));
  return row;
}
