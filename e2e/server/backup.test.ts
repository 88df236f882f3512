import fs from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import * as schema from "@/db/schema";
import { LEFT_OUT, SNAPSHOT_TABLES } from "@/lib/use-cases/backup/back-up";
import { Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { SLEEPER, sh } from "../support/programs";
import { ROOT } from "../support/sandbox";

const original = new Curfew();
const copy = new Curfew({ template: false });
const file = `${original.root}/backup.jsonl.gz`;
const READS = [
  "/agents?all=true",
  "/operations",
  "/requests?status=all",
  "/users",
  "/workspaces",
  "/standing-approvals",
];
let [omar, before, events] = [];

const readAll = (curfew: Curfew) => Promise.all(READS.map((route) => curfew.api(route)));

beforeAll(async () => {
  await startInProcess(original);
  omar = await original.person("omar", "operator");
  const agent = await original.spawn("é 名", sh("echo last words; sleep 180"), { env: { KEY: "sk-secret" } });
  await original.untilPrinted(agent, "last words");
  const { requestId, operations } = await omar.ask("kill", [agent]);
  await original.cli("approve", requestId, "--comment", 'a "quoted"\\ line\n\u2028two');
  await original.untilOperation(operations[0]);
  await original.api("DELETE /standing-approvals/standing_default");
  await original.api("/policies", { workspace: "default", policy: "cap", limit: 5 });
  await original.cli("backup", file);
  [before, { events }] = [await readAll(original), await original.api("/log")];
  await original.stop();
});
afterAll(() => Promise.all([original.close(), copy.close()]));

test("every table is either in a backup or left out on purpose, and no environment is", () => {
  expect(new Set([...SNAPSHOT_TABLES, ...LEFT_OUT, schema.events, schema.texts, schema.textUses])).toEqual(
    new Set(Object.values(schema)),
  );
  expect([
    String(gunzipSync(fs.readFileSync(file))).includes("sk-secret"),
    fs.statSync(file).mode & 0o777,
  ]).toEqual([false, 0o600]);
});

test.each([
  ["is no backup", () => "hello", "cannot be read as a backup"],
  [
    "is from a newer version",
    (text) => gzipSync(text.replace(/"migrations":\d+/, '"migrations":999')),
    "newer Curfew",
  ],
  ["has lost its end", (text) => gzipSync(text.replace(/\{"end".*\n/, "")), "incomplete"],
])("a file that %s is refused, and leaves the home empty", async (_, spoil, cause) => {
  fs.writeFileSync(`${copy.root}/spoilt`, spoil(String(gunzipSync(fs.readFileSync(file)))));
  expect((await copy.cli("restore", `${copy.root}/spoilt`)).error.message).toContain(cause);
  expect(fs.readdirSync(copy.home).sort()).toEqual(["config.yaml", "lock"]);
});

test("a backup restores whole into an empty home, verifies, goes on working, and is refused by a home with data", async () => {
  expect((await copy.cli("restore", file)).restored).toMatchObject({
    integrity: { ok: true, events: events.length },
    integrityAtBackup: { ok: true },
    unchecked: [expect.stringContaining("a change to the file")],
  });
  expect((await copy.cli("restore", file)).error.message).toContain("already has a database");
  await startInProcess(copy);
  expect(await readAll(copy)).toEqual(before);
  expect((await copy.api("/log")).events.slice(-events.length)).toEqual(events);
  expect(await copy.screen(before[0].agents[0])).toContain("last words");
  expect((await copy.as(omar.token).ask("kill", [await copy.spawn("new", SLEEPER)])).requestId).toMatch(
    /^req_/,
  );
  expect((await copy.cli("log", "verify")).status).toBe(0);
});

test("a backup from version 0.1.0 restores, and its log is not called whole on the chain's word alone", async () => {
  const old = new Curfew({ template: false });
  onTestFinished(() => old.close());
  const { status, stdout } = await old.run(["restore", `${ROOT}/e2e/fixtures/backup-0.1.0.jsonl.gz`]);
  expect([status, stdout.includes("whole")]).toEqual([0, false]);
  expect(stdout).toContain("a cut tail or a rewritten log could not be checked");
});
