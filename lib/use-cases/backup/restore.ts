import fs from "node:fs";
import path from "node:path";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { sql } from "drizzle-orm";
import type { OpenDatabase, Transaction } from "@/db/database";
import { initialiseDatabase } from "@/db/initialise";
import { countMigrations, migrate } from "@/db/migrate";
import { openDatabase } from "@/db/open";
import { isOutage } from "@/db/outage";
import { connectPostgres } from "@/db/postgres";
import type { Home } from "@/lib/config/home";
import type { Integrity } from "@/lib/model/shapes/log";
import { unusableDatabase } from "@/lib/runtime/replicas/join";
import { SYSTEM } from "@/lib/runtime/runtime";
import { appendEvent } from "@/lib/store/log/append";
import { Checkpoints } from "@/lib/store/log/checkpoints";
import { CurfewError, isCurfewError, messageOf } from "@/lib/util/errors";
import { linesOf } from "@/lib/util/lines";
import { checkRestoredLog, type Verdict } from "./check-restored";
import { BACKUP_FORMAT, type BackupEnd, type BackupHeader, type BackupLine } from "./format";

interface Loaded {
  createdAt: string;
  rows: number;
  /** What the server that made the backup found. Null where the backup does not say. */
  integrityAtBackup: Integrity | null;
}

export type Restored = Loaded & Verdict;

interface Destination {
  home: Home;
  checkpointFolder: string;
  packageRoot: string;
}

async function* linesIn(file: string): AsyncGenerator<BackupHeader & BackupLine, undefined> {
  // An error in either stream is thrown by the loop.
  const input = pipeline(fs.createReadStream(file), createGunzip(), () => {});
  for await (const line of linesOf(input)) yield JSON.parse(line);
}

async function load(db: Transaction, lines: AsyncIterable<BackupLine>): Promise<BackupEnd> {
  // A migration seeds this table, and the backup knows whether that row was revoked.
  await db.execute(sql`delete from standing_approvals`);
  let rowCount = 0;
  for await (const line of lines) {
    if ("end" in line) {
      if (line.rowCount === rowCount) return line;
      break;
    }
    const table = sql.identifier(line.table);
    await db.execute(
      sql`insert into ${table} select * from jsonb_populate_recordset(null::${table}, ${JSON.stringify(line.rows)}::text::jsonb)`,
    );
    rowCount += line.rows.length;
  }
  throw new Error("it is incomplete");
}

async function resumeSequences(db: Transaction): Promise<void> {
  const counted = await db
    .select({ name: sql<string>`table_name` })
    .from(sql`information_schema.columns`)
    .where(sql`table_schema = current_schema() and column_name = 'seq' and column_default like 'nextval%'`);
  for (const { name } of counted)
    await db.execute(
      sql`select setval(pg_get_serial_sequence(${name}, 'seq'), max(seq)) from ${sql.identifier(name)}`,
    );
}

/** Makes the tables as they were when the backup was made, fills them, and brings them up to date. */
async function build(tx: Transaction, file: string, packageRoot: string): Promise<Loaded> {
  try {
    const lines = linesIn(file);
    const header = (await lines.next()).value;
    if (!header?.format?.startsWith("curfew-backup")) throw new Error("it does not start as one does");
    if (header.format !== BACKUP_FORMAT || header.migrations > countMigrations(packageRoot))
      throw new CurfewError(
        "FAILED_PRECONDITION",
        `${file} was made by a newer Curfew.`,
        "Update this one first.",
      );
    await migrate(tx, packageRoot, header.migrations);
    const { rowCount, integrity = null } = await load(tx, lines);
    await resumeSequences(tx);
    await migrate(tx, packageRoot);
    return { createdAt: header.createdAt, rows: rowCount, integrityAtBackup: integrity };
  } catch (error) {
    if (isCurfewError(error) || isOutage(error)) throw error;
    throw new CurfewError(
      "INVALID_ARGUMENT",
      `${file} cannot be read as a backup: ${messageOf((error as Error).cause ?? error)}.`,
      "Give a file that `curfew backup` wrote. Nothing was changed.",
    );
  }
}

async function finish(
  { db, write }: OpenDatabase,
  built: Loaded,
  { home, checkpointFolder }: Destination,
): Promise<Restored> {
  const checkpoints = new Checkpoints(db, home.checkpointKey, checkpointFolder);
  const verdict = await checkRestoredLog(db, checkpoints, built.integrityAtBackup);
  const notes = [verdict.integrity.problem ?? [], verdict.unchecked].flat();
  const event = {
    type: "backup.restored",
    summary: [`Restored from a backup of ${built.createdAt}.`, ...notes].join(" "),
    data: verdict,
  } as const;
  await write((tx) => appendEvent(tx, { actor: SYSTEM, channel: "cli" }, event));
  return { ...built, ...verdict };
}

/** Built in a staging folder and then renamed, so a failure leaves the home as it was. */
async function restoreEmbedded(file: string, destination: Destination): Promise<Restored> {
  const { home, packageRoot } = destination;
  if (fs.existsSync(home.database))
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `${home.root} already has a database.`,
      `Restore into a new CURFEW_HOME, or move ${home.database} away first.`,
    );
  const staging = path.join(home.root, "database.restoring");
  const removeStaging = (): void => fs.rmSync(staging, { recursive: true, force: true });
  removeStaging();
  // The backup's rows fit the tables of its own version.
  await initialiseDatabase(staging, packageRoot, { isMigrated: false });
  const aside = await openDatabase({ directory: staging, packageRoot, migrations: 0 });
  const built = await aside
    .write((tx) => build(tx, file, packageRoot))
    .finally(aside.close)
    .catch((error) => {
      removeStaging();
      throw error;
    });
  fs.renameSync(staging, home.database);
  const database = await openDatabase({ directory: home.database, packageRoot });
  return finish(database, built, destination).finally(database.close);
}

/** It is one transaction, so a failure leaves the database empty. */
async function restorePostgres(file: string, url: string, destination: Destination): Promise<Restored> {
  const database = connectPostgres(url);
  try {
    const built = await database.write(async (tx) => {
      if ((await tx.$count(sql`pg_tables`, sql`schemaname in (current_schema(), 'drizzle')`)) > 0)
        throw new CurfewError(
          "FAILED_PRECONDITION",
          "The database of CURFEW_DATABASE_URL is not empty.",
          "Make a new one, and restore into it before any server starts on it.",
        );
      return build(tx, file, destination.packageRoot);
    });
    return await finish(database, built, destination);
  } catch (error) {
    throw isCurfewError(error) ? error : unusableDatabase(url, error);
  } finally {
    await database.close();
  }
}

/** Restores into a database that is empty. The caller holds the lock on the home. */
export function restoreBackup(file: string, destination: Destination): Promise<Restored> {
  const url = process.env.CURFEW_DATABASE_URL;
  return url ? restorePostgres(file, url, destination) : restoreEmbedded(file, destination);
}
