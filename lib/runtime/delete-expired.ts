import type { SQL } from "drizzle-orm";
import type { PgTable } from "drizzle-orm/pg-core";
import type { Runtime } from "./runtime";
import { write } from "./write";

/** It looks first, because any write wakes the resting loops and every open dashboard. */
export async function deleteExpired(
  runtime: Runtime,
  table: PgTable,
  isExpired: SQL | undefined,
): Promise<void> {
  if ((await runtime.db.$count(table, isExpired)) > 0)
    await write(runtime, (tx) => tx.delete(table).where(isExpired));
}
