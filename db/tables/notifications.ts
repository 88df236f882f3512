import { sql } from "drizzle-orm";
import { bigserial, index, integer, jsonb, pgTable, text } from "drizzle-orm/pg-core";
import type { JsonValue, NoticeTopic, WebhookFormat } from "../types";
import { timestampMs } from "./columns";

export const webhooks = pgTable("webhooks", {
  id: text("id").primaryKey(),
  url: text("url").notNull(),
  format: text("format").$type<WebhookFormat>().notNull(),
  topics: jsonb("topics").$type<NoticeTopic[]>().notNull(),
  secret: text("secret").notNull(),
  createdAt: timestampMs("created_at").notNull().defaultNow(),
});

/** The outbox. A row is written in the same transaction as its event, and sent later. */
export const deliveries = pgTable(
  "deliveries",
  {
    id: text("id").primaryKey(),
    seq: bigserial("seq", { mode: "number" }).notNull(),
    webhookId: text("webhook_id")
      .notNull()
      .references(() => webhooks.id, { onDelete: "cascade" }),
    notice: jsonb("notice").$type<JsonValue>().notNull(),
    status: text("status").$type<"pending" | "delivered" | "abandoned">().notNull(),
    attempts: integer("attempts").notNull().default(0),
    /** Why the last attempt failed. */
    failure: text("failure"),
    createdAt: timestampMs("created_at").notNull(),
    attemptedAt: timestampMs("attempted_at"),
    dueAt: timestampMs("due_at").notNull(),
  },
  (table) => [
    index("deliveries_due").on(table.dueAt).where(sql`${table.status} = 'pending'`),
    index("deliveries_webhook").on(table.webhookId, table.attemptedAt),
  ],
);

export type WebhookRow = typeof webhooks.$inferSelect;
export type DeliveryRow = typeof deliveries.$inferSelect;
