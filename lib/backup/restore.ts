import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";
import { createGunzip } from "node:zlib";
import { sql } from "drizzle-orm";
import type { Database } from "@/db/database";
import { countMigrations, openDatabase } from "@/db/open";
import type { Home } from "@/lib/config/home";
import { CurfewError, isCurfewError, messageOf } from "@/lib/errors";
import { appendEvent } from "@/lib/log/append";
import { Checkpoints } from "@/lib/log/checkpoints";
import { type Integrity, verifyChain } from "@/lib/log/verify";
import { SYSTEM } from "@/lib/runtime/runtime";
import { BACKUP_FORMAT, type BackupHeader, type BackupLine } from "./format";

export interface Restored {
  createdAt: string;
  rows: number;
  integrity: Integrity;
}

interface Destination {
  home: Home;
  checkpointFolder: string;
  packageRoot: string;
}

async function* linesIn(file: string): AsyncGenerator<BackupHeader & BackupLine, undefined> {
  const input = fs.createReadStream(file).compose(createGunzip());
  for await (const line of readline.createInterface({ input })) yield JSON.parse(line);
}

async function load(db: Database, lines: AsyncIterable<BackupLine>): Promise<number> {
  // A migration seeds this table, and the backup knows whether that row was revoked.
  await db.execute(sql`delete from standing_approvals`);
  let rowCount = 0;
  for await (const line of lines) {
    if ("end" in line) {
      if (line.rowCount === rowCount) return rowCount;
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

async function resumeSequences(db: Database): Promise<void> {
  const counted = await db
    .select({ name: sql<string>`table_name` })
    .from(sql`information_schema.columns`)
    .where(sql`table_schema = 'public' and column_name = 'seq' and column_default like 'nextval%'`);
  for (const { name } of counted)
    await db.execute(
      sql`select setval(pg_get_serial_sequence(${name}, 'seq'), max(seq)) from ${sql.identifier(name)}`,
    );
}

async function buildDatabase(
  file: string,
  directory: string,
  packageRoot: string,
): Promise<Omit<Restored, "integrity">> {
  const lines = linesIn(file);
  const header = (await lines.next()).value;
  if (!header?.format?.startsWith("curfew-backup")) throw new Error("it does not start as one does");
  if (header.format !== BACKUP_FORMAT || header.migrations > countMigrations(packageRoot))
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `${file} was made by a newer Curfew.`,
      "Update this one first.",
    );
  const { db, close } = await openDatabase({ directory, packageRoot, migrations: header.migrations });
  try {
    const rows = await load(db, lines);
    await resumeSequences(db);
    return { createdAt: header.createdAt, rows };
  } finally {
    await close();
  }
}

/** Restores into a home that has no database. It is built aside, so a failure leaves the home as it was. The caller holds the lock. */
export async function restoreBackup(
  file: string,
  { home, checkpointFolder, packageRoot }: Destination,
): Promise<Restored> {
  if (fs.existsSync(home.database))
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `${home.root} already has a database.`,
      `Restore into a new CURFEW_HOME, or move ${home.database} away first.`,
    );
  const staging = path.join(home.root, "database.restoring");
  fs.rmSync(staging, { recursive: true, force: true });
  const built = await buildDatabase(file, staging, packageRoot).catch((error) => {
    fs.rmSync(staging, { recursive: true, force: true });
    if (isCurfewError(error)) throw error;
    throw new CurfewError(
      "INVALID_ARGUMENT",
      `${file} cannot be read as a backup: ${messageOf(error.cause ?? error)}.`,
      "Give a file that `curfew backup` wrote. Nothing was changed.",
    );
  });
  fs.renameSync(staging, home.database);

  const { db, close } = await openDatabase({ directory: home.database, packageRoot });
  try {
    const integrity = await verifyChain(db, new Checkpoints(db, home.checkpointKey, checkpointFolder));
    const event = {
      type: "backup.restored",
      summary: `Restored from a backup of ${built.createdAt}.`,
    } as const;
    await db.transaction((tx) => appendEvent(tx, { actor: SYSTEM, channel: "cli" }, event));
    return { ...built, integrity };
  } finally {
    await close();
  }
}
