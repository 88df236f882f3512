import { type PgTimestampBuilderInitial, timestamp } from "drizzle-orm/pg-core";

export function timestampMs<Name extends string>(name: Name): PgTimestampBuilderInitial<Name> {
  return timestamp(name, { withTimezone: true, precision: 3 });
}
