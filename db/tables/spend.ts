import { bigint, doublePrecision, index, jsonb, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import type { ModelUsage } from "../types";
import { timestampMs } from "./columns";

/** What each agent used of each model in a quarter of an hour, which fits the days of every time zone. */
export const spend = pgTable(
  "spend",
  {
    agentId: text("agent_id").notNull(),
    at: timestampMs("at").notNull(),
    model: text("model").notNull(),
    basis: text("basis").$type<ModelUsage["basis"]>().notNull(),
    inputTokens: bigint("input_tokens", { mode: "number" }).notNull(),
    outputTokens: bigint("output_tokens", { mode: "number" }).notNull(),
    cacheReadTokens: bigint("cache_read_tokens", { mode: "number" }).notNull(),
    cacheWriteTokens: bigint("cache_write_tokens", { mode: "number" }).notNull(),
    costUsd: doublePrecision("cost_usd").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.agentId, table.at, table.model, table.basis] }),
    index("spend_at").on(table.at),
  ],
);

/** How far each transcript has been counted. It is written together with `spend`, so a crash counts nothing twice. */
export const transcriptCursors = pgTable("transcript_cursors", {
  /** The machine or backend, and the file. */
  id: text("id").primaryKey(),
  /** The agent that read it last. */
  agentId: text("agent_id").notNull(),
  offset: bigint("byte_offset", { mode: "number" }).notNull(),
  memory: jsonb("memory").$type<Record<string, string | number | boolean>>().notNull(),
});

/** A hash of the id of each response that was counted, because forks and subagents copy records. */
export const countedResponses = pgTable("counted_responses", {
  hash: bigint("hash", { mode: "number" }).primaryKey(),
  /** When it was counted. */
  at: timestampMs("at").notNull(),
});

export type SpendRow = typeof spend.$inferSelect;
export type TranscriptCursorRow = typeof transcriptCursors.$inferSelect;
