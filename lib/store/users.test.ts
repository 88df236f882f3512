import fs from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { openDatabase } from "@/db/open";
import { ROOT, Sandbox } from "@/e2e/support/sandbox";
import { findUser, insertUser } from "./users";

test("stored names that differ only in case each still find their own person, and a tie finds nobody", async () => {
  const box = new Sandbox();
  fs.cpSync(process.env.TEST_DATABASE_TEMPLATE, `${box.root}/database`, { recursive: true });
  const { db, write, close } = await openDatabase({ directory: `${box.root}/database`, packageRoot: ROOT });
  onTestFinished(() => close().then(() => box.close()));
  for (const name of ["ΣΑΒΒΑΣ", "σαββας"])
    await write((tx) => insertUser(tx, { name, role: "viewer", email: null }));

  const found = await Promise.all(["ΣΑΒΒΑΣ", "σαββας", "Σαββας", "ςαββας"].map((who) => findUser(db, who)));
  expect(found.map((user) => user?.name)).toEqual(["ΣΑΒΒΑΣ", "σαββας", "σαββας", undefined]);
});
