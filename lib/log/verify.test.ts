import fs from "node:fs";
import { sql } from "drizzle-orm";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { type OpenDatabase, openDatabase } from "@/db/open";
import { texts } from "@/db/schema";
import { ROOT, Sandbox } from "@/e2e/support/sandbox";
import { appendEvent } from "./append";
import { verifyChain } from "./verify";

const box = new Sandbox();
const origin = { actor: { type: "person", name: "operator", id: "user_1" }, channel: "cli" };
let database: OpenDatabase;

beforeAll(async () => {
  fs.cpSync(process.env.TEST_DATABASE_TEMPLATE, `${box.root}/database`, { recursive: true });
  database = await openDatabase({ directory: `${box.root}/database`, packageRoot: ROOT });
  // As someone with the files in hand could.
  await database.db.execute(sql`alter table events disable trigger events_append_only`);
});

beforeEach(async () => {
  await database.db.execute(sql`truncate events`);
  await database.db.transaction(async (tx) => {
    for (let n = 1; n <= 5; n++) {
      await appendEvent(tx, origin, {
        type: "gate.set",
        summary: `event ${n}`,
        data: { zebra: n, a: { y: undefined, x: [1.5, "é"] } },
      });
    }
  });
});

afterAll(async () => {
  await database.close();
  await box.close();
});

test("an untouched log verifies", async () => {
  expect(await verifyChain(database.db)).toMatchObject({ ok: true, events: 5 });
});

test.each([
  ["an edited", "update events set reason = 'forged' where seq = 3", 3],
  ["a removed", "delete from events where seq = 2", 2],
  ["a moved", "update events set seq = 9 where seq = 4", 4],
])("%s event is found and named", async (_, statement, firstBadSeq) => {
  await database.db.execute(sql.raw(statement));
  expect(await verifyChain(database.db)).toMatchObject({ ok: false, firstBadSeq });
});

test("an event that cannot be written undoes the change that it was for", async () => {
  const attempt = database.db.transaction(async (tx) => {
    await tx.insert(texts).values({ hash: "h", text: "t" });
    await appendEvent(tx, origin, { type: "gate.set", summary: null });
  });
  await expect(attempt).rejects.toThrow();
  expect(await database.db.select().from(texts)).toEqual([]);
});
