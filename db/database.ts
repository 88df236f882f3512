import type { PgDatabase, PgQueryResultHKT } from "drizzle-orm/pg-core";

export type Database = PgDatabase<PgQueryResultHKT>;
export type Transaction = Parameters<Parameters<Database["transaction"]>[0]>[0];

/** What a read needs. Inside a transaction pass `tx`: the one connection is taken, and `db` would hang. */
export type Reader = Pick<Database, "select" | "selectDistinct">;
