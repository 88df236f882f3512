import fs from "node:fs";
import { sql } from "drizzle-orm";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import type { OpenDatabase } from "@/db/database";
import { openDatabase } from "@/db/open";
import { notesOf } from "@/db/queued-writes";
import { texts } from "@/db/schema";
import { ROOT, Sandbox } from "@/e2e/support/sandbox";
import { appendEvent } from "./append";
import { Checkpoints } from "./checkpoints";
import { verifyChain } from "./verify";

const box = new Sandbox();
const origin = { actor: { type: "person", name: "operator", id: "user_1" }, channel: "cli" };
let database: OpenDatabase;
let folder: string;
let signer: Checkpoints;

beforeAll(async () => {
  fs.cpSync(process.env.TEST_DATABASE_TEMPLATE, `${box.root}/database`, { recursive: true });
  database = await openDatabase({ directory: `${box.root}/database`, packageRoot: ROOT });
  // As someone with the files in hand could.
  await database.db.execute(sql`alter table events disable trigger events_append_only`);
});

async function append(count: number, summary = "event") {
  await database.write(async (tx) => {
    for (let n = 1; n <= count; n++)
      await appendEvent(tx, origin, {
        type: "gate.set",
        summary: `${summary} ${n}`,
        data: { zebra: n, a: { y: undefined, x: [1.5, "é"] } },
      });
  });
}

/** As at a start of the server. */
const restart = () => new Checkpoints(database.db, `${folder}/key`, folder);
const verify = (checkpoints = restart()) => verifyChain(database.db, checkpoints);
const run = (statements: string) =>
  database.write(async (tx) => {
    for (const statement of statements.split(";")) await tx.execute(sql.raw(statement));
    // The embedded database can be tampered with only while Curfew is down.
    notesOf(tx).clear();
  });
const editLines = (edit) =>
  fs.writeFileSync(signer.file, edit(fs.readFileSync(signer.file, "utf8").split(/(?<=\n)/)).join(""));

// Six events under three checkpoints.
beforeEach(async () => {
  await run("truncate events");
  folder = box.directory();
  signer = restart();
  for (const count of [2, 3, 1]) {
    await append(count);
    await signer.catchUp();
  }
});

afterAll(async () => {
  await database.close();
  await box.close();
});

test("an untouched log verifies, with events that are not signed yet and across a restart", async () => {
  await append(600);
  expect(await verify(signer)).toMatchObject({ ok: true, events: 606, problem: null });
  const restarted = restart();
  await restarted.catchUp();
  expect([restarted.signedThrough, (await verify()).ok]).toEqual([606, true]);
});

test.each([
  ["an edited event", "update events set reason = 'forged' where seq = 3", 3],
  ["an edited actor", `update events set actor = '{"name": "other"}' where seq = 1`, 1],
  ["a removed event", "delete from events where seq = 2", 2],
  ["a moved event", "update events set seq = 9 where seq = 4", 4],
  [
    "two swapped events",
    "update events set seq = 0 where seq = 3; update events set seq = 3 where seq = 4; update events set seq = 4 where seq = 0",
    3,
  ],
  [
    "an event put before the first",
    "insert into events select 0, at, type, actor, channel, agent_id, agent_name, workspace, demo, operation_id, verb, outcome, reason, summary, data, hash from events where seq = 1",
    1,
  ],
  ["a cut tail", "delete from events where seq > 3", 4],
  ["an emptied log", "truncate events", 1],
])("%s is found and named", async (_, statements, firstBadSeq) => {
  await run(statements);
  expect(await verify()).toMatchObject({
    ok: false,
    firstBadSeq,
    problem: expect.stringContaining(String(firstBadSeq)),
  });
});

test("a log that was rewritten with every hash recomputed is named from its first false event, for good", async () => {
  await run("delete from events where seq > 3");
  await append(5, "forged");
  await restart().catchUp();
  expect(await verify()).toMatchObject({
    ok: false,
    firstBadSeq: 4,
    problem: expect.stringContaining("rewritten"),
  });
});

test.each([
  ["removed", (lines) => lines.toSpliced(1, 1), 3],
  ["edited", (lines) => lines.map((line) => line.replace('"seq":5', '"seq":4')), 3],
  ["cut off under a running server", (lines) => lines.slice(0, 2), 6],
])("a checkpoint that was %s is found", async (_, edit, firstBadSeq) => {
  editLines(edit);
  expect(await verify(signer)).toMatchObject({ ok: false, firstBadSeq });
});

test.each(["checkpoints.jsonl", "key"])("deleting %s does not make the log pass as new", async (file) => {
  fs.rmSync(`${folder}/${file}`);
  await restart().catchUp();
  expect(await verify()).toMatchObject({ ok: false, firstBadSeq: 1 });
});

test("half a checkpoint, as a crash leaves it, raises no alarm", async () => {
  editLines((lines) => [...lines.slice(0, 2), lines[2].slice(0, 40)]);
  const restarted = restart();
  await restarted.catchUp();
  expect([restarted.signedThrough, (await verify()).ok]).toEqual([6, true]);
});

test("an event that cannot be written undoes the change that it was for", async () => {
  const attempt = database.write(async (tx) => {
    await tx.insert(texts).values({ hash: "h", text: "t" });
    await appendEvent(tx, origin, { type: "gate.set", summary: null });
  });
  await expect(attempt).rejects.toThrow();
  expect(await database.db.select().from(texts)).toEqual([]);
});
