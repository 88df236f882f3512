import fs from "node:fs";
import { sql } from "drizzle-orm";
import { afterAll, expect, test, vi } from "vitest";
import { ROOT, Sandbox } from "@/e2e/support/sandbox";
import { openDatabase } from "./open";
import { queuedWrite } from "./queued-writes";
import { texts, textUses } from "./schema";

const box = new Sandbox();
fs.cpSync(process.env.TEST_DATABASE_TEMPLATE, `${box.root}/database`, { recursive: true });
const { db, write, close } = await openDatabase({ directory: `${box.root}/database`, packageRoot: ROOT });
afterAll(() => close().then(() => box.close()));

const add = queuedWrite({
  table: texts,
  mostPerStatement: 3,
  statementsFor: (hashes, tx) => [
    tx
      .insert(texts)
      .values(hashes.map((hash) => ({ hash, text: "" })))
      .getSQL(),
  ],
});
const use = queuedWrite({
  table: textUses,
  statementsFor: (hashes, tx) => [
    tx
      .insert(textUses)
      .values(hashes.map((hash) => ({ hash, agentId: "a", at: new Date() })))
      .getSQL(),
  ],
});
const mark = queuedWrite({
  table: texts,
  statementsFor: ([hash]) => [sql`update texts set text = 'marked' where hash = ${hash}`],
});
const stored = (reader, prefix) =>
  reader
    .select()
    .from(texts)
    .where(sql`hash like ${`${prefix}%`}`)
    .orderBy(texts.hash);

async function statementsOf(work) {
  const sent = await write(async (tx) => {
    const spy = vi.spyOn(Object.getPrototypeOf(tx), "execute");
    await work(tx);
    return spy;
  });
  return sent.mock.calls.length;
}

test("writes to several tables are one statement, until one of them is full", async () => {
  const adding = (hashes) => async (tx) => {
    for (const hash of hashes) await add(tx, hash).then(() => use(tx, hash));
  };
  expect(await statementsOf(adding(["a1", "a2", "a3"]))).toBe(1);
  expect(await statementsOf(adding(["a4", "a5", "a6", "a7"]))).toBe(2);
  expect(await db.$count(textUses)).toBe(7);
});

test("a query sees what was queued before it, and two kinds of write to one table keep their order", async () => {
  const seen = await write(async (tx) => {
    await add(tx, "b");
    await mark(tx, "b");
    return stored(tx, "b");
  });
  expect(seen).toEqual([{ hash: "b", text: "marked" }]);
});

test("a queued write that fails undoes the transaction, even if the query that met it is caught", async () => {
  const attempt = write(async (tx) => {
    await add(tx, "c");
    await stored(tx, "c");
    await use(tx, "missing");
    await stored(tx, "c").catch(() => {});
  });
  await expect(attempt).rejects.toThrow("foreign key");
  expect(await stored(db, "c")).toEqual([]);
});

test("a write that comes after its transaction is refused, not lost", async () => {
  const ended = await write(async (tx) => ({ tx }));
  await expect(add(ended.tx, "d")).rejects.toThrow("outside a write transaction");
});
