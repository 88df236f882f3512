import { sql } from "drizzle-orm";
import { bigserial, boolean, index, integer, jsonb, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import type {
  Actor,
  Channel,
  Escalation,
  OperationOptions,
  RequestStatus,
  RequestTarget,
  Requirement,
  StandingHolder,
  Verb,
} from "../types";
import { timestampMs } from "./columns";

/** A batch that waits, or waited, for people to approve it. */
export const requests = pgTable(
  "requests",
  {
    id: text("id").primaryKey(),
    seq: bigserial("seq", { mode: "number" }).notNull().unique(),
    batchId: text("batch_id").notNull().unique(),
    status: text("status").$type<RequestStatus>().notNull(),
    verb: text("verb").$type<Verb>().notNull(),
    targets: jsonb("targets").$type<RequestTarget[]>().notNull(),
    /** The workspaces of the targets and their subtrees. */
    workspaces: jsonb("workspaces").$type<string[]>().notNull(),
    options: jsonb("options").$type<OperationOptions>().notNull(),
    actor: jsonb("actor").$type<Actor>().notNull(),
    /** The person who asked, or whose token did. */
    userId: text("user_id"),
    channel: text("channel").$type<Channel>().notNull(),
    reason: text("reason"),
    requirements: jsonb("requirements").$type<Requirement[]>().notNull(),
    escalation: text("escalation").$type<Escalation>().notNull(),
    /** The graceful kill that this would turn into force. */
    escalatesOperationId: text("escalates_operation_id"),
    reminders: integer("reminders").notNull().default(0),
    overridden: boolean("overridden").notNull().default(false),
    decidedBy: jsonb("decided_by").$type<Actor>(),
    summary: text("summary"),
    createdAt: timestampMs("created_at").notNull(),
    expiresAt: timestampMs("expires_at").notNull(),
    decidedAt: timestampMs("decided_at"),
  },
  (table) => [
    index("requests_pending").on(table.seq).where(sql`${table.status} = 'pending'`),
    index("requests_escalation").on(table.escalatesOperationId),
  ],
);

/** The primary key allows one review per person. */
export const reviews = pgTable(
  "reviews",
  {
    requestId: text("request_id")
      .notNull()
      .references(() => requests.id),
    userId: text("user_id").notNull(),
    userName: text("user_name").notNull(),
    approves: boolean("approves").notNull(),
    comment: text("comment"),
    at: timestampMs("at").notNull(),
  },
  (table) => [primaryKey({ columns: [table.requestId, table.userId] })],
);

/** Approval given ahead of time. A revoked one is deleted; the log remembers it. */
export const standingApprovals = pgTable("standing_approvals", {
  id: text("id").primaryKey(),
  holder: text("holder").$type<StandingHolder>().notNull(),
  /** Set where the holder is one agent or person. */
  holderId: text("holder_id"),
  holderName: text("holder_name"),
  verbs: jsonb("verbs").$type<Verb[]>().notNull(),
  /** Null for every workspace. */
  workspace: text("workspace"),
  /** It covers only the holder itself and what it spawned, or for `owners` what each owns. */
  ownOnly: boolean("own_only").notNull(),
  reason: text("reason").notNull(),
  grantedBy: jsonb("granted_by").$type<Actor>().notNull(),
  createdAt: timestampMs("created_at").notNull().defaultNow(),
  expiresAt: timestampMs("expires_at"),
});

export type RequestRow = typeof requests.$inferSelect;
export type ReviewRow = typeof reviews.$inferSelect;
export type StandingRow = typeof standingApprovals.$inferSelect;
