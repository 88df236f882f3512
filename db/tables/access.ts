import { sql } from "drizzle-orm";
import { boolean, index, pgTable, text, uniqueIndex } from "drizzle-orm/pg-core";
import type { Role } from "../types";
import { agents } from "./agents";
import { timestampMs } from "./columns";

const stamps = {
  createdAt: timestampMs("created_at").notNull().defaultNow(),
  updatedAt: timestampMs("updated_at").notNull().defaultNow(),
};

// users, sessions, accounts and verifications have the fields that better-auth expects.

export const users = pgTable(
  "users",
  {
    id: text("id").primaryKey(),
    name: text("name").notNull(),
    email: text("email").notNull().unique(),
    emailVerified: boolean("email_verified").notNull().default(false),
    image: text("image"),
    role: text("role").$type<Role>().notNull().default("viewer"),
    /** True once they have signed in by any method, or used a token. */
    hasSignedIn: boolean("has_signed_in").notNull().default(false),
    ...stamps,
  },
  (table) => [uniqueIndex("users_name").on(sql`lower(${table.name})`)],
);

export const sessions = pgTable("sessions", {
  id: text("id").primaryKey(),
  token: text("token").notNull().unique(),
  userId: text("user_id")
    .notNull()
    .references(() => users.id, { onDelete: "cascade" }),
  expiresAt: timestampMs("expires_at").notNull(),
  ipAddress: text("ip_address"),
  userAgent: text("user_agent"),
  ...stamps,
});

export const accounts = pgTable("accounts", {
  id: text("id").primaryKey(),
  accountId: text("account_id").notNull(),
  providerId: text("provider_id").notNull(),
  userId: text("user_id")
    .notNull()
    .references(() => users.id, { onDelete: "cascade" }),
  accessToken: text("access_token"),
  refreshToken: text("refresh_token"),
  idToken: text("id_token"),
  accessTokenExpiresAt: timestampMs("access_token_expires_at"),
  refreshTokenExpiresAt: timestampMs("refresh_token_expires_at"),
  scope: text("scope"),
  password: text("password"),
  ...stamps,
});

export const verifications = pgTable(
  "verifications",
  {
    id: text("id").primaryKey(),
    identifier: text("identifier").notNull(),
    value: text("value").notNull(),
    expiresAt: timestampMs("expires_at").notNull(),
    ...stamps,
  },
  (table) => [index("verifications_identifier").on(table.identifier)],
);

/** Bearer tokens, each belonging to a person or to an agent. Only the hash is stored. */
export const tokens = pgTable(
  "tokens",
  {
    hash: text("hash").primaryKey(),
    id: text("id").notNull().unique().default(sql`'tok_' || left(md5(random()::text), 16)`),
    /** What its owner calls it. */
    label: text("label"),
    expiresAt: timestampMs("expires_at"),
    lastUsedAt: timestampMs("last_used_at"),
    userId: text("user_id").references(() => users.id, { onDelete: "cascade" }),
    agentId: text("agent_id").references(() => agents.id),
    createdAt: timestampMs("created_at").notNull().defaultNow(),
  },
  (table) => [index("tokens_agent").on(table.agentId), index("tokens_user").on(table.userId)],
);

export type UserRow = typeof users.$inferSelect;
export type TokenRow = typeof tokens.$inferSelect;
