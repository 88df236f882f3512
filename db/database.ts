import type { PgDatabase, PgQueryResultHKT, PgTransactionConfig } from "drizzle-orm/pg-core";
import type { Reserve } from "./reserve";

export type Database = PgDatabase<PgQueryResultHKT>;
export type Transaction = Parameters<Parameters<Database["transaction"]>[0]>[0];

/** What a read needs. Inside a transaction pass `tx`: the one connection is taken, and `db` would hang. */
export type Reader = Pick<Database, "select" | "selectDistinct">;

/** It has no way to write, so the compiler refuses a change that does not go through `write`. */
export interface ReadOnlyDatabase extends Reader, Pick<Database, "$count"> {
  transaction<Result>(
    read: (tx: Reader) => Promise<Result>,
    config: PgTransactionConfig & { accessMode: "read only" },
  ): Promise<Result>;
}

export interface OpenDatabase {
  db: Database;
  /** One transaction that no other write overlaps. */
  write<Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result>;
  /** Null where the database is not on this machine's disk. */
  reserve: Reserve | null;
  /** PGlite has no autovacuum and no checkpointer, so the owner calls this on a schedule. */
  maintain(): Promise<void>;
  close(): Promise<void>;
}
