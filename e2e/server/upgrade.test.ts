// A home that version 0.1.0 made, opened after a reboot. e2e/backends/upgrade.test.ts has the agents that live on.
import fs from "node:fs";
import { sql } from "drizzle-orm";
import { expect, onTestFinished, test } from "vitest";
import { openDatabase } from "@/db/open";
import { Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { pidsIn } from "../support/processes";
import { ROOT } from "../support/sandbox";
import { unpackFirstHome } from "../support/stored-home";

async function firstHome() {
  const curfew = new Curfew({ template: false });
  onTestFinished(() => curfew.close());
  return { curfew, ...(await unpackFirstHome(curfew)) };
}

test("the migrations keep every row and value that 0.1.0 stored", async () => {
  const { curfew, tables } = await firstHome();
  const { db, close } = await openDatabase({ directory: `${curfew.home}/database`, packageRoot: ROOT });
  try {
    for (const [table, stored] of Object.entries(tables)) {
      const { rows } = await db.execute(
        sql`select to_jsonb(found) as row from ${sql.identifier(table)} as found`,
      );
      expect(rows, table).toHaveLength(stored.length);
      for (const row of stored) expect(rows, table).toContainEqual({ row: expect.objectContaining(row) });
    }
  } finally {
    await close();
  }
});

test("its log verifies, its runs' files are read, its request is approved, and its agents start again", async () => {
  const { curfew, tables, files, approverToken } = await firstHome();
  const [request] = tables.requests;
  await startInProcess(curfew);
  const named = (name: string) => tables.agents.find((agent) => agent.name === name);
  const shown = (name: string) => expect.poll(() => curfew.agent(named(name)));

  expect(curfew.token).toBe(JSON.parse(files["client.json"]).token);
  await shown("quitter").toMatchObject({ phase: "exited", exit: { code: 3 } });
  expect(await curfew.screen(named("quitter"))).toContain("last words");
  await shown("running").toMatchObject({ phase: "exited", interrupted: true });

  await curfew.as(approverToken).api(`/requests/${request.id}/approve`, {});
  await shown("doomed").toMatchObject({ phase: "terminated", operationId: null });

  for (const [name, verb] of Object.entries({ asleep: "wake", running: "wake", frozen: "unpause" })) {
    expect(await curfew.perform(verb, named(name)), name).toMatchObject({ status: "succeeded" });
    expect(pidsIn(String(named(name).directory)), name).not.toEqual([]);
  }
  await curfew.untilPrinted(named("asleep"), "hello again");
  await curfew.untilPrinted(named("asleep"), "kept for the wake");

  expect((await curfew.api("/log/verify", {})).integrity).toMatchObject({ ok: true });
  const checkpoints = fs.readFileSync(`${curfew.home}/checkpoints.jsonl`, "utf8");
  expect(checkpoints.startsWith(files["checkpoints.jsonl"])).toBe(true);
});

test("--offline does not call its fleet empty, and knows it once this version has started", async () => {
  const { curfew } = await firstHome();
  expect(await curfew.cli("pause-all", "--offline")).toMatchObject({
    status: 1,
    error: { code: "FAILED_PRECONDITION" },
  });
  await startInProcess(curfew);
  await expect
    .poll(async () => (await curfew.cli("ls", "--offline")).agents)
    .toContainEqual(expect.objectContaining({ name: "asleep", state: "hibernated" }));
});
