import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { inspect } from "node:util";
import { sql } from "drizzle-orm";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import type { OpenDatabase } from "@/db/database";
import { ROOT, Sandbox } from "@/e2e/support/sandbox";
import { lockFile } from "./lock";
import { openDatabase } from "./open";
import { texts, users } from "./schema";

const box = new Sandbox();
let database: OpenDatabase;

beforeAll(async () => {
  // What a first start that was killed leaves behind.
  fs.mkdirSync(path.join(box.root, ".database-new-killed", "base"), { recursive: true });
  database = await openDatabase({ directory: path.join(box.root, "database"), packageRoot: ROOT });
});

afterAll(async () => {
  await database.close();
  await box.close();
});

test("a first start after an interrupted one succeeds and leaves nothing half made", () => {
  expect(fs.readdirSync(box.root).filter((name) => name.includes("database"))).toEqual(["database"]);
});

test("every commit reaches the disk", async () => {
  const fsync = vi.spyOn(fs, "fsyncSync");
  for (let n = 0; n < 50; n++) await database.db.insert(texts).values({ hash: `h${n}`, text: "x" });
  expect(fsync.mock.calls.length).toBeGreaterThanOrEqual(50);
  fsync.mockRestore();
});

test("a statement is prepared once and planned each time, survives a failure, and only so many are kept", async () => {
  const prepared = async () =>
    (
      await database.db.execute(
        sql`select statement, generic_plans, custom_plans from pg_prepared_statements`,
      )
    ).rows;
  const divide = (by: number) => sql`select 12 / ${by}::int as part`;
  for (let n = 0; n < 5; n++) {
    await expect(database.write((tx) => tx.execute(divide(0)))).rejects.toThrow("22012");
    await expect(database.db.execute(divide(0))).rejects.toThrow("22012");
    expect((await database.write((tx) => tx.execute(divide(3)))).rows).toEqual([{ part: 4 }]);
    expect((await database.db.execute(divide(4))).rows).toEqual([{ part: 3 }]);
  }
  expect((await prepared()).filter(({ statement }) => statement.includes("as part"))).toMatchObject([
    { generic_plans: 0, custom_plans: 10 },
  ]);

  for (let n = 0; n < 250; n++) await database.db.execute(sql`select ${1}::int + ${sql.raw(String(n))}`);
  expect(await prepared()).toHaveLength(200);
  expect((await database.db.execute(divide(6))).rows).toEqual([{ part: 2 }]);
});

test.each(["update events set reason = 'x'", "delete from events", "truncate events"])(
  "the log refuses: %s",
  async (statement) => {
    const error = await database.db.execute(sql.raw(statement)).catch((caught) => caught);
    expect(error.cause.message).toMatch(/append-only/);
  },
);

test("maintenance keeps a table that is often updated from growing", async () => {
  await database.db.insert(users).values({ id: "u", name: "n", email: "e" });
  const sizes = [];
  for (let round = 0; round < 4; round++) {
    await database.db.execute(
      sql`do $$ begin for i in 1..500 loop update users set name = i::text; end loop; end $$`,
    );
    await database.maintain();
    sizes.push(
      Number((await database.db.execute(sql`select pg_relation_size('users') as size`)).rows[0].size),
    );
  }
  expect(sizes.at(-1)).toBeLessThan(sizes[0] * 1.5);
});

test("the lock keeps a second process out, and SIGKILL releases it", async () => {
  const file = path.join(box.root, "lock");
  const script = `require("fs-native-extensions").tryLock(fs.openSync(process.argv[1], "a")); console.log("held"); setTimeout(() => {}, 60000)`;
  const holder = spawn(process.execPath, ["-e", script, file], { cwd: ROOT });
  await once(holder.stdout, "data");
  expect(lockFile(file)).toBeNull();
  holder.kill("SIGKILL");
  await once(holder, "exit");
  expect(lockFile(file)).not.toBeNull();
});

test.each([
  ["a duplicate", sql`insert into texts values (${"sk-secret"}, 'a'), (${"sk-secret"}, 'b')`, "texts_pkey"],
  ["a missing value", sql`insert into texts values (${"sk-secret"}, null)`, "not-null"],
  ["a value of the wrong type", sql`select ${"sk-secret"}::text::integer`, "SQLSTATE 22P02"],
  ["bad JSON", sql`select ${'{"sk-secret'}::text::jsonb`, "SQLSTATE 22P02"],
])("the error for %s gives its cause and none of the query's values", async (_, statement, cause) => {
  const error = await database.write((tx) => tx.execute(statement)).catch((error) => error);
  expect(error.message).toContain(cause);
  expect(inspect(error, { depth: null, showHidden: true })).not.toContain("sk-secret");
});
