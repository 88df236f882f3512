// What earlier releases stored or promised. A failure here means that someone's data or program would break.
import { createHash } from "node:crypto";
import fs from "node:fs";
import { getTableName, sql } from "drizzle-orm";
import { expect, onTestFinished, test } from "vitest";
import { openDatabase } from "@/db/open";
import { openApiDocument } from "@/lib/api/openapi";
import { ROUTES } from "@/lib/api/routes";
import { SNAPSHOT_TABLES } from "@/lib/use-cases/backup/back-up";
import { rowsInBackup } from "../support/backups";
import { Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { ROOT } from "../support/sandbox";

const read = (file: string) => fs.readFileSync(`${ROOT}/${file}`);

const TABLES_IN_FIRST_BACKUP = 16;
const VERSION = JSON.parse(String(read("package.json"))).version;

/** Add a line for each new migration. Never change one. */
const MIGRATIONS = {
  "0000_initial": "1486808cc069b97e",
  "0001_append-only-log": "f005ef1a6165a894",
  "0002_people-and-approvals": "49bf682435cd2a1b",
  "0003_fleet-and-policies": "3212fc7084c457be",
  "0004_other-backends": "4e020465557f48bd",
  "0005_replicas": "ce4d475dc2ad1368",
  "0006_cli-state": "f2af5d127579075a",
  "0007_crash-snapshots": "f394e60ed7e9b8bc",
  "0008_owners": "2ed09ee1c80efceb",
  "0009_template-rights": "73b5dedfe930b088",
  "0010_joining": "c14bb1382b4ec16a",
  "0011_spend": "eaa16cfb545fef88",
  "0012_schedules": "3968e92a3b4a5085",
  "0013_read_at": "311de7c6d529d187",
};

test("no released migration has changed, or its place in the order", () => {
  const { entries } = JSON.parse(String(read("db/migrations/meta/_journal.json")));
  const hashOf = (tag) =>
    createHash("sha256")
      .update(read(`db/migrations/${tag}.sql`))
      .digest("hex")
      .slice(0, 16);
  expect(entries.map(({ tag }) => [tag, hashOf(tag)])).toEqual(Object.entries(MIGRATIONS));
});

test("docs/openapi.json is up to date; `npm run openapi` writes it", async () => {
  const document = openApiDocument(ROUTES, VERSION);
  await expect(`${JSON.stringify(document, null, 1)}\n`).toMatchFileSnapshot(`${ROOT}/docs/openapi.json`);
});

test("the embedded database has the on-disk format that released homes have", async () => {
  const curfew = new Curfew();
  const { db, close } = await openDatabase({ directory: `${curfew.home}/database`, packageRoot: ROOT });
  onTestFinished(() => close().then(() => curfew.close()));
  const { rows } = await db.execute(sql`
    select pg_control_version, catalog_version_no, max_data_alignment, database_block_size, wal_block_size, float8_pass_by_value
    from pg_control_system(), pg_control_init()`);
  expect(rows[0]).toEqual({
    pg_control_version: 1905,
    catalog_version_no: 202610061,
    max_data_alignment: 8,
    database_block_size: 8192,
    wal_block_size: 8192,
    float8_pass_by_value: true,
  });
});

test("this version's backup has rows in every table that a backup holds; `npm run fixture` makes it", () => {
  const tables = Object.keys(rowsInBackup(`${ROOT}/e2e/fixtures/backup-${VERSION}.jsonl.gz`));
  expect(tables).toEqual(expect.arrayContaining([...SNAPSHOT_TABLES.map(getTableName), "texts", "events"]));
});

test.each(fs.readdirSync(`${ROOT}/e2e/fixtures`).filter((name) => name.startsWith("backup-")))(
  "%s restores whole, verifies and is served",
  async (name) => {
    const curfew = new Curfew({ template: false });
    onTestFinished(() => curfew.close());
    const stored = rowsInBackup(`${ROOT}/e2e/fixtures/${name}`);
    const tables = Object.keys(stored);
    expect(tables.length).toBeGreaterThanOrEqual(TABLES_IN_FIRST_BACKUP);

    const { restored } = await curfew.cli("restore", `${ROOT}/e2e/fixtures/${name}`);
    expect(restored.integrity).toMatchObject({ ok: true, events: stored.events.length });
    const { db, close } = await openDatabase({ directory: `${curfew.home}/database`, packageRoot: ROOT });
    for (const table of tables) {
      const { rows } = await db.execute(
        sql`select to_jsonb(found) as row from ${sql.identifier(table)} as found`,
      );
      expect(rows.map(({ row }) => row)).toEqual(
        expect.arrayContaining(stored[table].map((row) => expect.objectContaining(row))),
      );
    }
    await close();

    await startInProcess(curfew);
    const { agents } = await curfew.api("/agents?all=true");
    expect(agents.map(({ id }) => id).sort()).toEqual(stored.agents.map(({ id }) => id).sort());
    expect((await curfew.api("/operations")).operations).toHaveLength(stored.operations.length);
    expect(await curfew.screen(agents.find((agent) => agent.name === "é 名"))).toContain("last words");
  },
);
