import fs from "node:fs";
import { eq } from "drizzle-orm";
import { afterAll, beforeAll, expect, test } from "vitest";
import { openDatabase } from "@/db/open";
import { events } from "@/db/schema";
import { ROOT, Sandbox } from "@/e2e/support/sandbox";
import { Changes } from "@/lib/runtime/changes";
import { RightOfWay } from "@/lib/runtime/right-of-way";
import { write } from "@/lib/runtime/write";
import { systemClock } from "@/lib/util/clock";
import { appendEvent } from "./append";
import { FutileAttempts } from "./futile-attempts";

const logIn = (runtime) => (origin, event) => write(runtime, (tx) => appendEvent(tx, origin, event));

const box = new Sandbox();
const by = (id: string) => ({ actor: { type: "agent", id, name: id }, channel: "api" });
let [database, runtime] = [];

beforeAll(async () => {
  fs.cpSync(process.env.TEST_DATABASE_TEMPLATE, `${box.root}/database`, { recursive: true });
  database = await openDatabase({ directory: `${box.root}/database`, packageRoot: ROOT });
  const { db, write: transact } = database;
  runtime = { db, transact, home: {}, changes: new Changes(), rightOfWay: new RightOfWay() };
});
afterAll(async () => {
  await database.close();
  await box.close();
});

const countsOf = async (id: string) =>
  (
    await database.db
      .select()
      .from(events)
      .where(eq(events.actor, by(id).actor))
  ).map(({ data }) => data.count);

test("an attempt a second for three hours costs about twenty events an hour, and none is lost", async () => {
  let [n, logged] = [0, 0];
  const attempts = new FutileAttempts({ ...systemClock, now: () => new Date(n * 1000) });
  for (; n < 3 * 3600; n++) {
    if (attempts.admit(by("steady"), { kind: "kill", content: n })) logged++;
    await attempts.flush(logIn(runtime));
  }
  await attempts.flush(logIn(runtime), { all: true });
  const counts = await countsOf("steady");
  expect([logged, counts.reduce((sum, count) => sum + count)]).toEqual([30, 3 * 3600 - 30]);
  expect(counts.length).toBeLessThanOrEqual(3 * 12);
});

test("a flood hides neither another kind of attempt nor another caller, and its count outlasts a full disk", async () => {
  const attempts = new FutileAttempts(systemClock);
  for (let n = 0; n < 50; n++) attempts.admit(by("loud"), { kind: "kill" });
  expect([
    attempts.admit(by("loud"), { kind: "wake" }),
    attempts.admit(by("quiet"), { kind: "kill" }),
  ]).toEqual([true, true]);
  await expect(
    attempts.flush(logIn({ ...runtime, reserve: { state: "spent" } }), { all: true }),
  ).rejects.toThrow("full");
  await attempts.flush(logIn(runtime), { all: true });
  expect(await countsOf("loud")).toEqual([40]);
});
