import fs from "node:fs";
import path from "node:path";
import { getTableName } from "drizzle-orm";
import { drizzle } from "drizzle-orm/pglite";
import type { Database, OpenDatabase } from "./database";
import { startEngine } from "./engine";
import { initialiseDatabase, removeAbandonedStaging } from "./initialise";
import { migrate } from "./migrate";
import { reuseStatements } from "./prepared-statements";
import { keepValuesOutOfErrors } from "./query-errors";
import { type Notes, withWriteQueue } from "./queued-writes";
import { Reserve } from "./reserve";
import * as schema from "./schema";

interface OpenOptions {
  directory: string;
  packageRoot: string;
  onFirstStart?: () => void;
  /** Apply only this many, to load a backup that was made at that version. */
  migrations?: number;
}

/** The log is only ever added to, so it needs no vacuum. */
const UPDATED_TABLES = Object.values(schema)
  .filter((table) => table !== schema.events)
  .map(getTableName);

const reserveBeside = (directory: string): Reserve =>
  new Reserve(path.join(path.dirname(directory), "reserve"));

/** Only this process writes, so each transaction inherits the notes of the one before, once that has committed. */
function soleWriter(db: Database): OpenDatabase["write"] {
  let last = { notes: new Map() as Notes, hasCommitted: false };
  return async (work) => {
    const own = { notes: new Map() as Notes, hasCommitted: false };
    const result = await db.transaction((tx) => {
      if (last.hasCommitted) own.notes = last.notes;
      last = own;
      return withWriteQueue(tx, work, own.notes);
    });
    own.hasCommitted = true;
    return result;
  };
}

/** Throws if the embedded database does not open. It migrates nothing. The caller holds the lock on its home. */
export async function tryDatabase(directory: string): Promise<void> {
  const client = await startEngine(directory, reserveBeside(directory));
  await client.query("select count(*) from pg_class").finally(() => client.close());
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
  const reserve = reserveBeside(directory);
  const client = await startEngine(directory, reserve);
  reuseStatements(client);
  keepValuesOutOfErrors();
  const db = drizzle({ client });
  await db
    .transaction((tx) => migrate(tx, packageRoot, migrations))
    .catch(async (error) => {
      await client.close();
      throw error;
    });

  async function maintain(): Promise<void> {
    for (const table of UPDATED_TABLES) await client.exec(`vacuum analyze ${table}`);
    await client.exec("checkpoint");
  }

  return {
    db,
    write: soleWriter(db),
    reserve,
    maintain,
    close: () => client.close(),
  };
}
