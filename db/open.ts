import fs from "node:fs";
import path from "node:path";
import { getTableName } from "drizzle-orm";
import { drizzle } from "drizzle-orm/pglite";
import { migrate } from "drizzle-orm/pglite/migrator";
import type { Database } from "./database";
import { startEngine } from "./engine";
import { initialiseDatabase, removeAbandonedStaging } from "./initialise";
import * as schema from "./schema";

export interface OpenDatabase {
  db: Database;
  /** PGlite has no autovacuum and no checkpointer, so the owner calls this on a schedule. */
  maintain(): Promise<void>;
  close(): Promise<void>;
}

export interface OpenOptions {
  directory: string;
  packageRoot: string;
  onFirstStart?: () => void;
}

/** The log is only ever added to, so it needs no vacuum. */
const UPDATED_TABLES = Object.values(schema)
  .filter((table) => table !== schema.events)
  .map(getTableName);

/** Opens and migrates the embedded database. The caller holds the lock on its home. */
export async function openDatabase({
  directory,
  packageRoot,
  onFirstStart,
}: OpenOptions): Promise<OpenDatabase> {
  if (!fs.existsSync(directory)) {
    onFirstStart?.();
    await initialiseDatabase(directory, packageRoot);
  }
  removeAbandonedStaging(directory);
  const client = await startEngine(directory);
  const db = drizzle({ client });
  await migrate(db, { migrationsFolder: path.join(packageRoot, "db", "migrations") });

  async function maintain(): Promise<void> {
    for (const table of UPDATED_TABLES) await client.exec(`vacuum analyze ${table}`);
    await client.exec("checkpoint");
  }

  return { db, maintain, close: () => client.close() };
}
