import fs from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { openDatabase } from "@/db/open";
import { idempotentCalls } from "@/db/schema";
import { ROOT, Sandbox } from "@/e2e/support/sandbox";
import { resolveHome } from "@/lib/config/home";
import { Changes } from "@/lib/runtime/changes";
import { RightOfWay } from "@/lib/runtime/right-of-way";
import { KeyedMutex } from "@/lib/util/keyed-mutex";
import { once } from "./idempotency";

test("on a disk with no room a new key is refused unwritten, and a call that has acted still gets its answer", async () => {
  const box = new Sandbox();
  const home = resolveHome({ CURFEW_HOME: box.home });
  fs.cpSync(process.env.TEST_DATABASE_TEMPLATE, home.database, { recursive: true });
  const { db, write, close } = await openDatabase({ directory: home.database, packageRoot: ROOT });
  onTestFinished(() => close().then(() => box.close()));
  const reserve = { state: "ok" };
  const runtime = {
    ...{ db, transact: write, home, reserve, changes: new Changes(), rightOfWay: new RightOfWay() },
    ...{ supervisor: { mutex: new KeyedMutex() }, logger: { error: () => {} } },
  };
  const act = vi.fn(async () => Response.json("done"));
  const call = async (key: string, run = act) =>
    (await once({ runtime, actor: { id: "user_1" } }, { key, asked: "", run })).json();

  await call("earlier");
  const fillDisk = async () => {
    reserve.state = "spent";
    return Response.json("filled");
  };
  expect(await call("filling", fillDisk)).toBe("filled");
  await expect(call("later")).rejects.toMatchObject({ code: "UNAVAILABLE" });
  expect([await call("earlier"), act.mock.calls.length]).toEqual(["done", 1]);
  expect((await db.select().from(idempotentCalls)).map(({ status }) => status)).toEqual([200, null]);
});
