import fs from "node:fs";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { sql } from "drizzle-orm";
import { openDatabase } from "@/db/open";
import { ROOT, type Sandbox } from "./sandbox";

export const FIRST_HOME = path.join(ROOT, "e2e", "fixtures", "home-0.1.0.json.gz");
export const FIRST_MIGRATIONS = 6;

/** The rows and files of a stopped server's home. */
export interface StoredHome {
  /** The sandbox that it was made in. */
  root: string;
  approverToken: string;
  tables: Record<string, Record<string, unknown>[]>;
  files: Record<string, string>;
}

/** As PostgreSQL writes it in JSON. */
const inAnHour = () => `${new Date(Date.now() + 3_600_000).toISOString().slice(0, 19)}+00:00`;

async function loadTables(directory: string, tables: StoredHome["tables"]) {
  fs.cpSync(process.env.TEST_UNMIGRATED_DATABASE, directory, { recursive: true });
  const { db, close } = await openDatabase({ directory, packageRoot: ROOT, migrations: FIRST_MIGRATIONS });
  await db.transaction(async (tx) => {
    // Turns off foreign keys, so that the tables can come in any order.
    await tx.execute(sql`set local session_replication_role = replica`);
    for (const [name, rows] of Object.entries(tables)) {
      const table = sql.identifier(name);
      await tx.execute(sql`delete from ${table}`);
      await tx.execute(
        sql`insert into ${table} select * from jsonb_populate_recordset(null::${table}, ${JSON.stringify(rows)}::text::jsonb)`,
      );
      if (rows[0]?.seq)
        await tx.execute(sql`select setval(pg_get_serial_sequence(${name}, 'seq'), max(seq)) from ${table}`);
    }
  });
  await close();
}

/** Lays out the home that 0.1.0 made, not yet migrated. Its paths move into the sandbox, but for those in the signed log. */
export async function unpackFirstHome(sandbox: Sandbox): Promise<StoredHome> {
  const text = String(gunzipSync(fs.readFileSync(FIRST_HOME)));
  const original: StoredHome = JSON.parse(text);
  const home: StoredHome = JSON.parse(text.replaceAll(original.root, sandbox.root));
  home.tables.events = original.tables.events;
  // It would have run out long ago.
  for (const request of home.tables.requests) request.expires_at = inAnHour();

  for (const [name, content] of Object.entries(home.files)) {
    const file = path.join(sandbox.home, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, content, { mode: 0o600 });
  }
  for (const { directory } of home.tables.agents) fs.mkdirSync(String(directory));
  await loadTables(path.join(sandbox.home, "database"), home.tables);
  return home;
}
