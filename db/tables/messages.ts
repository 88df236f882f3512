import { sql } from "drizzle-orm";
import { bigserial, index, integer, jsonb, pgTable, text } from "drizzle-orm/pg-core";
import type { Actor, Channel, MessageStatus } from "../types";
import { agents } from "./agents";
import { timestampMs } from "./columns";

/** Messages to be typed into agents. Each delivery step is stored before it is taken, so none is taken twice. */
export const messages = pgTable(
  "messages",
  {
    id: text("id").primaryKey(),
    seq: bigserial("seq", { mode: "number" }).notNull(),
    agentId: text("agent_id")
      .notNull()
      .references(() => agents.id),
    /** Set, with `purpose`, on the messages that an operation sends. */
    operationId: text("operation_id"),
    purpose: text("purpose"),
    actor: jsonb("actor").$type<Actor>().notNull(),
    channel: text("channel").$type<Channel>().notNull(),
    text: text("text").notNull(),
    status: text("status").$type<MessageStatus>().notNull(),
    /** What holds it up, or how it ended. */
    detail: text("detail"),
    /** The run that it was typed into. */
    runId: text("run_id"),
    enters: integer("enters").notNull().default(0),
    createdAt: timestampMs("created_at").notNull(),
    movedAt: timestampMs("moved_at").notNull(),
  },
  (table) => [
    index("messages_agent").on(table.agentId, table.seq),
    index("messages_operation").on(table.operationId),
    index("messages_open").on(table.seq).where(sql`${table.status} in ('queued', 'typed', 'submitted')`),
  ],
);

export type MessageRow = typeof messages.$inferSelect;
