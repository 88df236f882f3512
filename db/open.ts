import fs from "node:fs";
import path from "node:path";
import { getTableName, sql } from "drizzle-orm";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { PgDialect, type PgSession } from "drizzle-orm/pg-core";
import { drizzle } from "drizzle-orm/pglite";
import type { Database } from "./database";
import { startEngine } from "./engine";
import { initialiseDatabase, removeAbandonedStaging } from "./initialise";
import { Reserve } from "./reserve";
import * as schema from "./schema";

export interface OpenDatabase {
  db: Database;
  reserve: Reserve;
  /** PGlite has no autovacuum and no checkpointer, so the owner calls this on a schedule. */
  maintain(): Promise<void>;
  close(): Promise<void>;
}

export interface OpenOptions {
  directory: string;
  packageRoot: string;
  onFirstStart?: () => void;
  /** Stop after this many, to load data that was written then. */
  migrations?: number;
}

/** The log is only ever added to, so it needs no vacuum. */
const UPDATED_TABLES = Object.values(schema)
  .filter((table) => table !== schema.events)
  .map(getTableName);

function migrationsIn(packageRoot: string): { migrationsFolder: string } {
  return { migrationsFolder: path.join(packageRoot, "db", "migrations") };
}

export function countMigrations(packageRoot: string): number {
  return readMigrationFiles(migrationsIn(packageRoot)).length;
}

/** Opens and migrates the embedded database. The caller holds the lock on its home. */
export async function openDatabase({
  directory,
  packageRoot,
  onFirstStart,
  migrations,
}: OpenOptions): Promise<OpenDatabase> {
  if (!fs.existsSync(directory)) {
    onFirstStart?.();
    await initialiseDatabase(directory, packageRoot);
  }
  removeAbandonedStaging(directory);
  const reserve = new Reserve(path.join(path.dirname(directory), "reserve"));
  const client = await startEngine(directory, reserve);
  const db = drizzle({ client });
  const known = readMigrationFiles(migrationsIn(packageRoot));
  await new PgDialect().migrate(
    known.slice(0, migrations),
    db._.session as PgSession,
    migrationsIn(packageRoot),
  );
  if ((await db.$count(sql`drizzle.__drizzle_migrations`)) > known.length) {
    await client.close();
    throw new Error(`The database in ${directory} was written by a newer Curfew. Update this one.`);
  }

  async function maintain(): Promise<void> {
    for (const table of UPDATED_TABLES) await client.exec(`vacuum analyze ${table}`);
    await client.exec("checkpoint");
  }

  return { db, reserve, maintain, close: () => client.close() };
}
