import path from "node:path";
import { sql } from "drizzle-orm";
import { readMigrationFiles } from "drizzle-orm/migrator";
import type { Transaction } from "./database";

const read = (packageRoot: string): ReturnType<typeof readMigrationFiles> =>
  readMigrationFiles({ migrationsFolder: path.join(packageRoot, "db", "migrations") });

export function countMigrations(packageRoot: string): number {
  return read(packageRoot).length;
}

/**
 * Applies the migrations that are missing, up to the first `count`. It keeps Drizzle's own ledger, but runs in the
 * caller's transaction, so that it can share a lock or be undone with a restore.
 */
export async function migrate(tx: Transaction, packageRoot: string, count?: number): Promise<void> {
  const ledger = sql`drizzle.__drizzle_migrations`;
  await tx.execute(sql`create schema if not exists drizzle`);
  await tx.execute(
    sql`create table if not exists ${ledger} (id serial primary key, hash text not null, created_at bigint)`,
  );
  const [known, applied] = [read(packageRoot), await tx.$count(ledger)];
  if (applied > known.length) throw new Error("The database was written by a newer Curfew. Update this one.");
  if (count !== undefined && applied > count) throw new Error(`The database is past migration ${count}.`);
  for (const { sql: statements, hash, folderMillis } of known.slice(applied, count)) {
    for (const statement of statements) await tx.execute(sql.raw(statement));
    await tx.execute(sql`insert into ${ledger} (hash, created_at) values (${hash}, ${folderMillis})`);
  }
}
