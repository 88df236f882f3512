import fs from "node:fs";
import { and, eq, sql } from "drizzle-orm";
import { afterAll, expect, test, vi } from "vitest";
import { ROOT, Sandbox } from "@/e2e/support/sandbox";
import { selectBuiltOnce } from "./built-once";
import { insertionInto, isAnyOf, runNow } from "./bulk";
import { openDatabase } from "./open";
import { texts, textUses, users } from "./schema";

const box = new Sandbox();
fs.cpSync(process.env.TEST_DATABASE_TEMPLATE, `${box.root}/database`, { recursive: true });
const { db, write, maintain, close } = await openDatabase({
  directory: `${box.root}/database`,
  packageRoot: ROOT,
});
afterAll(() => close().then(() => box.close()));

const rowsOf = async (query) => (await db.execute(query)).rows;
const plansOf = (word) =>
  rowsOf(sql`select name, generic_plans, custom_plans from pg_prepared_statements where statement ~ ${word}`);

test("a select that is built once answers as one that is built each time, in a write too", async () => {
  const odd = `it's $1 "odd"`;
  await db.insert(texts).values(["used", "unused", "other"].map((hash) => ({ hash, text: odd })));
  await db.insert(textUses).values({ hash: "used", agentId: "a", at: new Date() });
  const select = (reader, hashes, text) =>
    reader
      .select({ text: texts, use: textUses })
      .from(texts)
      .leftJoin(textUses, eq(textUses.hash, texts.hash))
      .where(and(isAnyOf(texts.hash, hashes), eq(texts.text, text), eq(texts.text, odd)))
      .orderBy(texts.hash);
  const build = vi.fn(select);
  const built = selectBuiltOnce(build);

  const expected = await select(db, ["used", "unused"], odd);
  expect(expected).toMatchObject([{ use: null }, { use: { at: expect.any(Date) } }]);
  expect(await built(db, ["used", "unused"], odd)).toEqual(expected);
  expect(await write((tx) => built(tx, ["used", "unused"], odd))).toEqual(expected);
  expect(await built(db, ["used"], "another")).toEqual([]);
  expect(build).toHaveBeenCalledTimes(1);
});

test("it keeps its plan, and other statements are planned each time, even after it has failed", async () => {
  const divide = selectBuiltOnce((reader, by) =>
    reader.select({ part: sql`12 / ${by}::int as kept_part` }).from(sql`(select 1) one`),
  );
  const other = () => db.execute(sql`select ${1}::int as other_part`);
  for (const run of [(by) => divide(db, by), (by) => write((tx) => divide(tx, by))]) {
    await expect(run("0")).rejects.toThrow("22012");
    await other();
    expect(await run("4")).toEqual([{ part: 3 }]);
    await other();
  }
  expect(await plansOf("kept_part")).toMatchObject([{ generic_plans: 4, custom_plans: 0 }]);
  expect(await plansOf("other_part")).toMatchObject([{ generic_plans: 0, custom_plans: 4 }]);
});

test.each([
  ["in one statement", (tx, rows) => runNow(tx, insertionInto(users)(rows))],
  ["in a statement that is too long to keep", (tx, rows) => tx.insert(users).values(rows)],
])("a plan that was made for a small table is dropped once that has grown, %s", async (_, insert) => {
  await db.execute(sql`truncate users cascade`);
  await db.insert(users).values({ id: "first", name: "first", email: "first" });
  await maintain();
  const find = selectBuiltOnce((reader, id) =>
    reader.select({ name: sql`name as found_name` }).from(users).where(eq(users.id, id)),
  );
  async function plan() {
    expect(await find(db, "first")).toEqual([{ name: "first" }]);
    const [{ name }] = await plansOf("found_name");
    return write(async (tx) => {
      await tx.execute(sql`set local plan_cache_mode = force_generic_plan`);
      return JSON.stringify((await tx.execute(sql.raw(`explain execute ${name}('first')`))).rows);
    });
  }
  expect(await plan()).toContain("Seq Scan");
  const names = Array.from({ length: 2000 }, (_, index) => String(index).padStart(60, "u"));
  await write((tx) =>
    insert(
      tx,
      names.map((name) => ({ id: name, name, email: name })),
    ),
  );
  expect(await plan()).toContain("Index Scan");
});
