import { sql } from "drizzle-orm";
import { bigserial, index, jsonb, pgTable, text, uniqueIndex } from "drizzle-orm/pg-core";
import type {
  Actor,
  Approval,
  Channel,
  OperationOptions,
  OperationStatus,
  Receipt,
  Step,
  Verb,
} from "../types";
import { agents } from "./agents";
import { timestampMs } from "./columns";

export const operations = pgTable(
  "operations",
  {
    id: text("id").primaryKey(),
    seq: bigserial("seq", { mode: "number" }).notNull(),
    batchId: text("batch_id").notNull(),
    /** Set if it had to wait for approval. */
    requestId: text("request_id"),
    verb: text("verb").$type<Verb>().notNull(),
    agentId: text("agent_id")
      .notNull()
      .references(() => agents.id),
    status: text("status").$type<OperationStatus>().notNull(),
    options: jsonb("options").$type<OperationOptions>().notNull(),
    actor: jsonb("actor").$type<Actor>().notNull(),
    channel: text("channel").$type<Channel>().notNull(),
    reason: text("reason"),
    approval: jsonb("approval").$type<Approval>(),
    steps: jsonb("steps").$type<Step[]>().notNull(),
    /** Filled in as the steps go, so that evidence gathered before a crash is kept. */
    receipt: jsonb("receipt").$type<Receipt>().notNull(),
    summary: text("summary"),
    createdAt: timestampMs("created_at").notNull(),
    endedAt: timestampMs("ended_at"),
  },
  (table) => [
    uniqueIndex("operations_one_holder")
      .on(table.agentId)
      .where(sql`${table.status} in ('running', 'blocked')`),
    index("operations_agent").on(table.agentId, table.seq),
    index("operations_batch").on(table.batchId),
    index("operations_status").on(table.status),
  ],
);

export type OperationRow = typeof operations.$inferSelect;
