import fs from "node:fs";
import { and, desc, lt } from "drizzle-orm";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import type { OpenDatabase } from "@/db/database";
import { openDatabase } from "@/db/open";
import { events } from "@/db/schema";
import { appendLives, madeUpAgent, madeUpRequestId } from "@/e2e/support/made-up-log";
import { ROOT, Sandbox } from "@/e2e/support/sandbox";
import { matching } from "./matching";
import { LogSearch } from "./search";

const LIVES = 305;
const box = new Sandbox();
const giveWay = vi.fn(async () => {});
let database: OpenDatabase;
let search: LogSearch;
let rows = [];

beforeAll(async () => {
  fs.cpSync(process.env.TEST_DATABASE_TEMPLATE, `${box.root}/database`, { recursive: true });
  database = await openDatabase({ directory: `${box.root}/database`, packageRoot: ROOT });
  await appendLives(database, 0, LIVES);
  rows = await database.db.select().from(events);
  search = new LogSearch(database.db, giveWay);
  await search.catchUp(new AbortController().signal);
});

afterAll(() => database.close().then(() => box.close()));

/** Each filter that a real event passes, so that most searches find something. */
function filtersOf(row, start: number, length: number) {
  const text = row.reason ?? row.summary;
  return {
    agent: start % 2 ? row.agentId : row.agentName,
    operation: row.operationId,
    request: row.data.requestId,
    view: ["spawns", "cycles", "decisions"][start % 3],
    channel: row.channel,
    type: row.type,
    verb: row.verb,
    outcome: row.outcome,
    actor: start % 2 ? row.actor.name.toUpperCase() : row.actor.id,
    workspace: row.workspace,
    since: row.at,
    until: row.at,
    search: text
      .slice(start % text.length)
      .slice(0, length)
      [length % 2 ? "toUpperCase" : "toLowerCase"](),
    outcomesOnly: true,
    withoutSteps: true,
  };
}

test("any filter finds what reading every event would", async () => {
  const names = Object.keys(filtersOf(rows[0], 0, 0));
  const cases = [
    fc.nat(rows.length - 1),
    fc.subarray(names, { maxLength: 4 }),
    fc.nat(60),
    fc.nat(20),
    fc.nat(4000),
  ];
  await fc.assert(
    fc.asyncProperty(...cases, async (index, chosen, start, length, cursor) => {
      const all = filtersOf(rows[index], start, length);
      const filter = Object.fromEntries(chosen.map((name) => [name, all[name] ?? undefined]));
      const before = cursor % 2 ? cursor : 1e9;
      const expected = await database.db
        .select({ seq: events.seq })
        .from(events)
        .where(and(matching(filter), lt(events.seq, before)))
        .orderBy(desc(events.seq))
        .limit(300);
      expect(await search.find(filter, 300, before)).toEqual(expected.map(({ seq }) => seq));
      const charted = await search.findOutcomes(filter, 300);
      expect(charted.map(({ seq }) => seq)).toEqual(
        await search.find({ ...filter, outcomesOnly: true }, 300),
      );
    }),
    { seed: 1, numRuns: 400 },
  );
});

test("any words find what reading every event would, wherever each is kept", async () => {
  const outcomes = rows.filter(({ outcome }) => outcome);
  const wordsIn = ({ agentId, operationId, verb, data: { requestId, approval, requestedBy } }) => [
    ...[agentId, agentId.slice(-4), agentId.slice(-9), agentId.slice(0, 5), operationId, requestId],
    ...[`"${verb.replace("-", " ")}"`, requestedBy.actor.name, "linked"],
    ...[approval?.reviewers?.[0].name, approval?.by.name, approval?.reason && `"${approval.reason}"`],
  ];
  const cases = [
    fc.constantFrom(...outcomes),
    fc.array(fc.nat(11), { minLength: 1, maxLength: 3 }),
    fc.nat(2),
  ];
  await fc.assert(
    fc.asyncProperty(...cases, async (row, chosen, link) => {
      const ids = [row.agentId, row.data.requestId];
      const linked = { agents: [], tasks: [], requests: [], [["agents", "tasks", "requests"][link]]: ids };
      const filter = {
        search: chosen.map((index) => wordsIn(row)[index]).join(" "),
        links: new Map([["linked", linked]]),
        actor: link === 0 ? row.data.approval?.reviewers?.[0].name : undefined,
        outcomesOnly: link < 2,
      };
      const expected = await database.db
        .select({ seq: events.seq })
        .from(events)
        .where(matching(filter))
        .orderBy(desc(events.seq));
      const found = await search.find(filter, rows.length);
      expect(found).toEqual(expected.map(({ seq }) => seq));
      expect(found).toContain(row.seq);
    }),
    { seed: 1, numRuns: 100 },
  );
});

test.each([
  [{ search: "NEEDLE" }, 7],
  [{ search: "no such words" }, 0],
  [{ agent: madeUpAgent(3).name }, 10],
  [{ request: madeUpRequestId(3) }, 8],
  [{ verb: "hibernate", outcome: "failed" }, 0],
])("%j is answered by one query, however far back it lies", async (filter, count) => {
  giveWay.mockClear();
  expect([(await search.find(filter, 100)).length, giveWay.mock.calls.length]).toEqual([count, 0]);
});

test("before any block is summarised, a search reads them all and stands aside in between", async () => {
  giveWay.mockClear();
  expect(await new LogSearch(database.db, giveWay).find({ search: "needle" }, 100)).toHaveLength(7);
  expect(giveWay).toHaveBeenCalled();
});

test("a chart that is asked for again reads only the newest block, and misses nothing that was added", async () => {
  expect(await search.findOutcomes({}, 1000)).toHaveLength(LIVES);
  await appendLives(database, LIVES, LIVES + 30);
  expect(await search.findOutcomes({}, 1000)).toHaveLength(LIVES + 30);
  giveWay.mockClear();
  expect(await search.findOutcomes({ since: new Date(0) }, 1000)).toHaveLength(LIVES + 30);
  expect(giveWay).toHaveBeenCalledTimes(1);
});
