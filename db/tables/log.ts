import { sql } from "drizzle-orm";
import { bigint, boolean, index, jsonb, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import type { Actor, Channel, JsonValue, Outcome, Verb } from "../types";
import { timestampMs } from "./columns";

/** The lifecycle log. A trigger refuses updates and deletes. */
export const events = pgTable(
  "events",
  {
    seq: bigint("seq", { mode: "number" }).primaryKey(),
    at: timestampMs("at").notNull(),
    type: text("type").notNull(),
    actor: jsonb("actor").$type<Actor>().notNull(),
    channel: text("channel").$type<Channel>().notNull(),
    agentId: text("agent_id"),
    agentName: text("agent_name"),
    workspace: text("workspace"),
    demo: boolean("demo").notNull(),
    operationId: text("operation_id"),
    verb: text("verb").$type<Verb>(),
    /** Set on the one event that closes an operation or records an outside death: a row of History. */
    outcome: text("outcome").$type<Outcome>(),
    reason: text("reason"),
    summary: text("summary").notNull(),
    data: jsonb("data").$type<Record<string, JsonValue>>().notNull(),
    hash: text("hash").notNull(),
  },
  (table) => [
    index("events_agent").on(table.agentId, table.seq),
    index("events_agent_name").on(table.agentName, table.seq),
    index("events_operation").on(table.operationId),
    index("events_at").on(table.at),
    index("events_outcomes").on(table.seq).where(sql`${table.outcome} is not null`),
  ],
);

/** Screens and handoffs may hold secrets, so they live beside the log, which holds only their hashes. */
export const texts = pgTable("texts", {
  hash: text("hash").primaryKey(),
  text: text("text").notNull(),
});

/** Whose screen or handoff a text was, and when, so that it can be purged by agent or by age. */
export const textUses = pgTable(
  "text_uses",
  {
    hash: text("hash")
      .notNull()
      .references(() => texts.hash, { onDelete: "cascade" }),
    agentId: text("agent_id").notNull(),
    at: timestampMs("at").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.hash, table.agentId] }),
    index("text_uses_agent").on(table.agentId),
  ],
);

export type EventRow = typeof events.$inferSelect;
