import { pipeline, Readable } from "node:stream";
import { createGzip } from "node:zlib";
import { getTableName, type SQL, sql, type Table } from "drizzle-orm";
import type { Database } from "@/db/database";
import * as schema from "@/db/schema";
import { authorize } from "@/lib/model/authorize";
import type { Context } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { appendEvent } from "@/lib/store/log/append";
import { lastSeq } from "@/lib/store/log/head";
import { checkLog } from "@/lib/use-cases/log/verify";
import { chunks } from "@/lib/util/collections";
import { BACKUP_FORMAT, type BackupHeader, type BackupLine } from "./format";

/** In foreign key order: each comes after the tables that it references. */
export const SNAPSHOT_TABLES: Table[] = [
  schema.users,
  schema.accounts,
  schema.agents,
  schema.tokens,
  schema.operations,
  schema.messages,
  schema.requests,
  schema.reviews,
  schema.standingApprovals,
  schema.workspaces,
  schema.templates,
  schema.fleetGate,
  schema.adoptionSettings,
  schema.schedules,
  schema.webhooks,
  schema.spend,
  schema.transcriptCursors,
];

/** Short-lived, or of use only to the server that wrote them. */
export const LEFT_OUT: Table[] = [
  schema.sessions,
  schema.verifications,
  schema.deliveries,
  schema.idempotentCalls,
  schema.replicas,
  schema.sharedSecrets,
  schema.countedResponses,
];

const SLICE = 250;
const TEXT_SLICE = 20;

type Row = Record<string, string | number>;

async function rowsOf(db: Pick<Database, "select">, table: Table, rest: SQL = sql``): Promise<Row[]> {
  const rows = await db
    .select({ row: sql<Row>`to_jsonb(found)` })
    .from(sql`(select * from ${table} ${rest}) as found`);
  return rows.map(({ row }) => row);
}

/** The tables that change are read in one transaction. The log and texts only grow, so they follow in slices. */
async function* tablesOf({ runtime: { db } }: Context): AsyncGenerator<{ table: Table; rows: Row[] }> {
  const snapshot = await db.transaction(
    async (tx) => {
      const tables: { table: Table; rows: Row[] }[] = [];
      for (const table of SNAPSHOT_TABLES) tables.push({ table, rows: await rowsOf(tx, table) });
      return { tables, uses: await rowsOf(tx, schema.textUses, sql`order by hash`), seq: await lastSeq(tx) };
    },
    { isolationLevel: "repeatable read", accessMode: "read only" },
  );
  for (const { table, rows } of snapshot.tables)
    for (const slice of chunks(rows, SLICE)) yield { table, rows: slice };

  const stored = new Set<unknown>();
  for (const uses of chunks(snapshot.uses, TEXT_SLICE)) {
    const rows = (await rowsOf(db, schema.texts, sql`where hash in ${uses.map(({ hash }) => hash)}`)).filter(
      ({ hash }) => !stored.has(hash),
    );
    for (const { hash } of rows) stored.add(hash);
    yield { table: schema.texts, rows };
    // A text that was purged meanwhile is left out.
    yield { table: schema.textUses, rows: uses.filter(({ hash }) => stored.has(hash)) };
  }
  for (let after = 0; after < snapshot.seq; after += SLICE)
    yield {
      table: schema.events,
      rows: await rowsOf(
        db,
        schema.events,
        sql`where seq > ${after} and seq <= ${Math.min(after + SLICE, snapshot.seq)} order by seq`,
      ),
    };
}

async function* linesOf(ctx: Context): AsyncGenerator<string> {
  const line = (content: BackupHeader | BackupLine): string => `${JSON.stringify(content)}\n`;
  const migrations = await ctx.runtime.db.$count(sql`drizzle.__drizzle_migrations`);
  yield line({ format: BACKUP_FORMAT, migrations, createdAt: new Date().toISOString() });
  const { integrity } = ctx.runtime;
  // A log that was intact at the last check may not be now, so it is checked again during the copy.
  const checking = integrity?.ok === false ? Promise.resolve(integrity) : checkLog(ctx.runtime);
  // Avoids an unhandled rejection if the reader leaves before this is awaited.
  checking.catch(() => {});
  let rowCount = 0;
  for await (const { table, rows } of tablesOf(ctx)) {
    rowCount += rows.length;
    yield line({ table: getTableName(table), rows });
    await ctx.runtime.rightOfWay.giveWay();
  }
  yield line({ end: true, rowCount, integrity: await checking });
}

/** The database as it is at one moment, while the server goes on. Agents' environments are not in it. */
export async function backUp(ctx: Context): Promise<ReadableStream> {
  authorize(ctx, "make backups");
  await write(ctx.runtime, (tx) =>
    appendEvent(tx, ctx, { type: "backup.started", summary: `${ctx.actor.name} asked for a backup.` }),
  );
  return Readable.toWeb(pipeline(Readable.from(linesOf(ctx)), createGzip(), () => {})) as ReadableStream;
}
