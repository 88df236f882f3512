import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "drizzle-orm";
import { afterAll, expect, test, vi } from "vitest";
import { ROOT, Sandbox } from "@/e2e/support/sandbox";
import { storeText } from "@/lib/store/log/texts";
import { statementBuiltOnce } from "./built-once";
import { insertionInto, isAnyOf } from "./bulk";
import { openDatabase } from "./open";
import { notesOf, queuedCheck, queuedWrite } from "./queued-writes";
import { texts, textUses } from "./schema";

const box = new Sandbox();
fs.cpSync(process.env.TEST_DATABASE_TEMPLATE, `${box.root}/database`, { recursive: true });
const { db, write, close } = await openDatabase({ directory: `${box.root}/database`, packageRoot: ROOT });
afterAll(() => close().then(() => box.close()));

const addition = (hashes) => insertionInto(texts)(hashes.map((hash) => ({ hash, text: "" })));
const add = queuedWrite({ table: texts, mostPerStatement: 3, statementsFor: (hashes) => [addition(hashes)] });
const use = queuedWrite({
  table: textUses,
  statementsFor: (hashes) => [
    insertionInto(textUses)(hashes.map((hash) => ({ hash, agentId: "a", at: new Date() }))),
  ],
});
const marking = statementBuiltOnce(
  (hashes) => sql`update texts set text = 'marked' where ${isAnyOf(texts.hash, hashes)}`,
);
const mark = queuedWrite({ table: texts, statementsFor: (hashes) => [marking(hashes)] });
const stored = (reader, prefix) =>
  reader
    .select()
    .from(texts)
    .where(sql`hash like ${`${prefix}%`}`)
    .orderBy(texts.hash);

async function statementsOf(work) {
  const sent = await write(async (tx) => {
    const spy = vi.spyOn(tx._.session, "prepareQuery");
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

test("a check shares the writes' statement, and undoes them if it fails", async () => {
  const requireStored = queuedCheck({
    queryFor: statementBuiltOnce(
      (hashes) => sql`select hash from texts where ${isAnyOf(texts.hash, hashes)}`,
    ),
    verify(rows) {
      if (rows.length === 0) throw new Error("It is not stored.");
    },
  });
  const addingAfter = (needed, hash) => (tx) => requireStored(tx, needed).then(() => add(tx, hash));
  await write((tx) => add(tx, "g1"));
  expect(await statementsOf(addingAfter("g1", "g2"))).toBe(1);
  await expect(write(addingAfter("g0", "g3"))).rejects.toThrow("not stored");
  await expect(write((tx) => requireStored(tx, "g0"))).rejects.toThrow("not stored");
  expect((await stored(db, "g")).map(({ hash }) => hash)).toEqual(["g1", "g2"]);
});

test("notes outlive a commit, and never a rollback", async () => {
  const read = () => write(async (tx) => notesOf(tx).get("note"));
  await write(async (tx) => notesOf(tx).set("note", "kept"));
  expect(await read()).toBe("kept");
  const failing = write(async (tx) => {
    notesOf(tx).set("note", "undone");
    throw new Error("failed");
  });
  expect((await Promise.allSettled([failing, read()]))[1].value).toBeUndefined();
});

test("a write that comes after its transaction is refused, not lost", async () => {
  const ended = await write(async (tx) => ({ tx }));
  await expect(add(ended.tx, "d")).rejects.toThrow("outside a write transaction");
});

test("a write that comes while the last ones are being sent is refused too", async () => {
  let late: unknown;
  await write(async (tx) => {
    const startingAnother = queuedWrite({
      table: texts,
      statementsFor() {
        late = add(tx, "e").catch((error) => error.message);
        return [];
      },
    });
    await startingAnother(tx, null);
  });
  expect(await late).toContain("outside a write transaction");
});

test("work that fails while its writes are being sent is rolled back only after the last of them", async () => {
  const order = [];
  const slow = queuedWrite({
    table: texts,
    async statementsFor() {
      await sleep(50);
      order.push("sent");
      return [addition(["f"])];
    },
  });
  await write(async (tx) => {
    await slow(tx, null);
    await Promise.all([stored(tx, "f"), sleep(5).then(() => Promise.reject(new Error("failed")))]);
  }).catch(() => order.push("rolled back"));
  expect(order).toEqual(["sent", "rolled back"]);
  expect(await stored(db, "f")).toEqual([]);
});

test("a text is stored as it is, but for what the database cannot hold", async () => {
  const hash = await write((tx) => storeText(tx, "ag_1", "\u001b[1m$1 'a' \"b\" \\u0000 🌙 \0 \ud83c"));
  expect((await stored(db, hash))[0].text).toBe("\u001b[1m$1 'a' \"b\" \\u0000 🌙 \ufffd \ufffd");
});

test("any number of texts can be stored side by side", async () => {
  const before = await db.$count(textUses);
  const agentIds = Array.from({ length: 22_000 }, (_, index) => `ag_${index}`);
  await write((tx) => Promise.all(agentIds.map((id) => storeText(tx, id, "the same screen"))));
  expect(await db.$count(textUses)).toBe(before + agentIds.length);
});
