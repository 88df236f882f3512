import type { SQL } from "drizzle-orm";
import type { PgTable } from "drizzle-orm/pg-core";
import type { Runtime } from "./runtime";
import { write } from "./write";

/** Counts before deleting, because any write wakes the idle loops and every open dashboard. */
export async function deleteExpired(
  runtime: Runtime,
  table: PgTable,
  isExpired: SQL | undefined,
): Promise<void> {
  if ((await runtime.db.$count(table, isExpired)) > 0)
    await write(runtime, (tx) => tx.delete(table).where(isExpired));
}
