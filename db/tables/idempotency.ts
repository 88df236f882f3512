import { integer, pgTable, text } from "drizzle-orm/pg-core";
import { timestampMs } from "./columns";

/** Calls that came with an Idempotency-Key, and their answers. */
export const idempotentCalls = pgTable("idempotent_calls", {
  /** A hash of the caller and their key. */
  id: text("id").primaryKey(),
  /** A hash of what was asked. */
  fingerprint: text("fingerprint").notNull(),
  /** Null until the call has answered. */
  status: integer("status"),
  /** It may hold a new token, so it is encrypted with a key that the database does not have. */
  answer: text("answer"),
  createdAt: timestampMs("created_at").notNull().defaultNow(),
});
