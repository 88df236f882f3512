import fs from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { openDatabase } from "@/db/open";
import { events } from "@/db/schema";
import { ROOT, Sandbox } from "@/e2e/support/sandbox";
import { appendEvent } from "@/lib/store/log/append";
import { Checkpoints } from "@/lib/store/log/checkpoints";
import { verifyChain } from "@/lib/store/log/verify";
import { Changes } from "./changes";
import { RightOfWay } from "./right-of-way";
import { SUPERVISOR } from "./runtime";
import { writeTogether } from "./write-together";

test("works share one transaction, and one that fails is undone alone", async () => {
  const box = new Sandbox();
  fs.cpSync(process.env.TEST_DATABASE_TEMPLATE, `${box.root}/database`, { recursive: true });
  const { db, write, reserve, close } = await openDatabase({
    directory: `${box.root}/database`,
    packageRoot: ROOT,
  });
  onTestFinished(() => close().then(() => box.close()));
  const runtime = { db, transact: write, reserve, changes: new Changes(), rightOfWay: new RightOfWay() };
  const note = (summary: string) =>
    writeTogether(runtime, async (tx) => {
      await appendEvent(tx, SUPERVISOR, { type: "gate.set", summary });
      if (summary === "bad") throw new Error("refused");
    });

  await Promise.all(["a", "b"].map(note));
  expect(runtime.changes.revision).toBe(1);
  expect((await Promise.allSettled(["c", "bad", "d"].map(note))).map(({ status }) => status)).toEqual([
    "fulfilled",
    "rejected",
    "fulfilled",
  ]);
  expect((await db.select().from(events).orderBy(events.seq)).map(({ summary }) => summary)).toEqual([
    "a",
    "b",
    "c",
    "d",
  ]);
  expect((await verifyChain(db, new Checkpoints(db, `${box.root}/key`, box.root))).ok).toBe(true);
});
