import { boolean, jsonb, pgTable, text } from "drizzle-orm/pg-core";
import type { Actor, Night, ScheduleVerb, Weekday } from "../types";
import { timestampMs } from "./columns";

/** A standing order to stop, and perhaps wake, agents at set times. */
export const schedules = pgTable("schedules", {
  id: text("id").primaryKey(),
  name: text("name").notNull().unique(),
  /** Null for every workspace. */
  workspace: text("workspace"),
  verb: text("verb").$type<ScheduleVerb>().notNull(),
  /** Times of day in `zone`, such as 19:00. */
  stop: text("stop").notNull(),
  wake: text("wake"),
  days: jsonb("days").$type<Weekday[]>().notNull(),
  /** Null where they are the same as `days`. */
  wakeDays: jsonb("wake_days").$type<Weekday[]>(),
  zone: text("zone").notNull(),
  /** Its wake tells agents that had not finished their turn to carry on. */
  continues: boolean("continues").notNull(),
  /** The first stop in its calendar that has not been dealt with. The next three columns are about that one. */
  nextStopAt: timestampMs("next_stop_at").notNull(),
  putOffTo: timestampMs("put_off_to"),
  isSkipped: boolean("is_skipped").notNull().default(false),
  hasWarned: boolean("has_warned").notNull().default(false),
  night: jsonb("night").$type<Night>(),
  createdBy: jsonb("created_by").$type<Actor>().notNull(),
  createdAt: timestampMs("created_at").notNull(),
});

export type ScheduleRow = typeof schedules.$inferSelect;
