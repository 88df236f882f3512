// PostgreSQL with nobody there: schedules among replicas, and a database that stops answering.
import fs from "node:fs";
import { sql } from "drizzle-orm";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { isOutage } from "@/db/outage";
import { connectPostgres } from "@/db/postgres";
import { newDatabase, replicaOn } from "../support/postgres";
import { pidsIn, until } from "../support/processes";
import { SLEEPER } from "../support/programs";
import { untilQuiet } from "../support/promises";
import { startRelay } from "../support/relay";
import { startTestbed, type Testbed } from "../support/testbeds";

let bed: Testbed;
beforeAll(async () => {
  bed = await startTestbed("postgres");
});
afterAll(() => bed.down());

async function databaseBehindRelay() {
  const url = new URL(await newDatabase(bed));
  const relay = await startRelay(Number(url.port));
  onTestFinished(relay.close);
  url.port = String(relay.port);
  return { url: url.href, relay };
}

test("of two replicas one runs a schedule and a timed stop, and the other takes over for the morning", async () => {
  const url = await newDatabase(bed);
  const [one, two] = ["one", "two"].map((machine) => replicaOn(url, machine).withFaults());
  onTestFinished(async () => {
    await one.close();
    await two.close();
  });
  for (const replica of [one, two]) await replica.start();
  const [agent, timed] = [
    await two.spawn("worker", SLEEPER, { workspace: "shop" }),
    await two.spawn("timed", SLEEPER),
  ];
  const inHours = (hours: number) => new Date(Date.now() + hours * 3_600_000).toISOString().slice(11, 16);
  await two.api("/schedules", {
    name: "evening",
    workspace: "shop",
    stop: inHours(2),
    wake: inHours(4),
    zone: "UTC",
  });
  await two.request("pause", timed, { in: "2h" });
  const moveClocks = (hours: number) => {
    for (const { home } of [one, two]) fs.writeFileSync(`${home}/clock-ahead`, String(hours * 3_600_000));
  };

  moveClocks(3);
  await expect.poll(() => two.phases([agent, timed])).toEqual(["hibernated", "paused"]);
  await untilQuiet(two);
  await one.stop("SIGKILL");
  moveClocks(5);
  await expect.poll(() => two.phases([agent]), { timeout: 60_000 }).toEqual(["running"]);
  await untilQuiet(two);
  const { operations } = await two.api("/operations");
  expect(operations.map(({ verb }) => verb).sort()).toEqual(["hibernate", "pause", "wake"]);
  for (const type of ["schedule.stopped", "schedule.woke", "operation.started"])
    expect((await two.api(`/log?type=${type}`)).events).toHaveLength(1);
});

test("a silent database gives UNAVAILABLE, the failed call never runs, and an offline kill is taken in afterwards", async () => {
  const { url, relay } = await databaseBehindRelay();
  const curfew = await replicaOn(url, "one").start();
  onTestFinished(() => curfew.close());
  const [kept, doomed] = [await curfew.spawn("kept", SLEEPER), await curfew.spawn("doomed", SLEEPER)];
  const health = async () => (await fetch(`${curfew.url}/api/health`)).status;
  expect(await health()).toBe(200);

  relay.silence();
  const [status, failed] = await Promise.all([
    health(),
    curfew.cli("kill", "kept", "--force", "--yes", "--reason", "late"),
  ]);
  expect([status, failed.error]).toEqual([
    503,
    {
      code: "UNAVAILABLE",
      message: "The database cannot be reached.",
      hint: expect.stringContaining("--offline"),
    },
  ]);
  expect([
    (await curfew.cli("kill", "doomed", "--force", "--yes", "--offline")).status,
    pidsIn(doomed.directory),
  ]).toEqual([0, []]);

  relay.mend();
  await until(async () => (await curfew.agent(doomed))?.phase === "terminated", 60_000);
  await untilQuiet(curfew);
  const { operations } = await curfew.api("/operations");
  expect(operations).toMatchObject([
    { agentName: "doomed", status: "succeeded", approval: { kind: "override" } },
  ]);
  expect(pidsIn(kept.directory)).toHaveLength(1);
});

test("a long query is left to finish, and one whose connection alone is lost fails", async () => {
  const { url, relay } = await databaseBehindRelay();
  const { db, close } = connectPostgres(url);
  onTestFinished(close);
  expect((await db.execute(sql`select 1 as done from pg_sleep(8)`)).rows).toEqual([{ done: 1 }]);
  relay.silence({ newOnesToo: false });
  expect(await db.execute(sql`select 1`).catch(isOutage)).toBe(true);
  expect((await db.execute(sql`select 2 as again`)).rows).toEqual([{ again: 2 }]);
});
