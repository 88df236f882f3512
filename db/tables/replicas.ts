import { jsonb, pgTable, text } from "drizzle-orm/pg-core";
import { timestampMs } from "./columns";

/** The servers on one PostgreSQL database. The advisory locks decide who owns what; this says how to reach them. */
export const replicas = pgTable("replicas", {
  id: text("id").primaryKey(),
  machine: text("machine").notNull(),
  url: text("url").notNull(),
  /** The bearer token that other replicas must send. It is new at each start. */
  key: text("key").notNull(),
  locks: jsonb("locks").$type<string[]>().notNull(),
  seenAt: timestampMs("seen_at").notNull(),
});

/** Keys that every replica must share, such as the one that signs cookies. */
export const sharedSecrets = pgTable("shared_secrets", {
  name: text("name").primaryKey(),
  value: text("value").notNull(),
});

export type ReplicaRow = typeof replicas.$inferSelect;
