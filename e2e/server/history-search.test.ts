import { afterAll, beforeAll, expect, test } from "vitest";
import { OUTCOMES } from "@/db/types";
import { sumBy } from "@/lib/util/collections";
import { withQuery } from "@/lib/util/query";
import { Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { makePastStops } from "../support/past-stops";
import { tamper } from "../support/tamper";

const curfew = new Curfew();
let past: Awaited<ReturnType<typeof makePastStops>>;

beforeAll(async () => {
  await startInProcess(curfew);
  past = await makePastStops(curfew);
});
afterAll(() => curfew.close());

const rows = async (filter: object) =>
  (await curfew.api(withQuery("/log", { ...filter, outcomesOnly: true, limit: 1000 }))).events;
const charted = async (filter: object) =>
  sumBy((await curfew.api(withQuery("/log/overview", { ...filter }))).buckets, (bucket) =>
    sumBy([...OUTCOMES], (outcome) => bucket[outcome]),
  );
const exported = async (...args: string[]) =>
  (await curfew.run(["log", "export", "--outcomes", ...args])).stdout.trimEnd().split("\n");

/** The verbs of the rows that match, which the chart must count too. */
async function verbs(filter: object) {
  const found = await rows(filter);
  expect(await charted(filter)).toBe(found.length);
  return found.map(({ verb }) => verb);
}

async function expectSearches() {
  const { first, forced } = past;
  const searches = {
    "force-kill": [
      ...["dana", "checked twice", "agreed", "Force Kill", '"force kill"', "shop-41", "invoice"],
      ...[first.id, first.id.slice(-4), first.id.slice(0, 12), forced.requestId, forced.batchId],
      ...[forced.operations[0].id, "looping  omar billing dana"],
    ],
    kill: ["nearly finished", "rejected lee"],
    "kill,force-kill": ["omar", "billing"],
    "": ["dana docs", '"twice checked"', "%", "_"],
  };
  for (const [expected, texts] of Object.entries(searches))
    for (const search of texts) expect([search, String(await verbs({ search }))]).toEqual([search, expected]);
  expect(await verbs({ actor: "DANA" })).toEqual(["force-kill"]);
  expect(await verbs({ actor: "lee" })).toEqual(["kill", "force-kill"]);
  expect(await verbs({ agent: `id:${first.id}` })).toEqual(["force-kill"]);
}

test("search and the actor filter find all that a row shows", expectSearches);

test("CSV keeps its columns, and adds the rest of the table after them", async () => {
  const [header, ...lines] = await exported("--format", "csv", "--tasks", "--actor", "omar");
  expect(header).toContain(
    "seq,at,type,actor.name,actor.type,channel,agentName,agentId,workspace,demo,verb,outcome,reason,summary,operationId,data.requestId,askedBy,askedVia,approvedBy,rejectedBy,comments,durationMs,",
  );
  expect(lines).toEqual([
    expect.stringMatching(/,omar,api,,lee,lee: nearly finished,\d+,/),
    expect.stringMatching(
      /,omar,api,"dana, lee",,dana: =checked twice; lee: agreed,\d+,.*,SHOP-41,Mend the invoice test$/,
    ),
  ]);
});

test("a text line names the verb, who asked, who decided and how long it took", async () => {
  expect(await exported("--format", "text", "--actor", "omar")).toEqual([
    expect.stringMatching(
      / by=lee .* verb=kill outcome=rejected askedBy=omar .*rejectedBy=lee .*durationMs=\d+/,
    ),
    expect.stringMatching(/ verb=force-kill .*askedBy=omar .*approvedBy="dana, lee" .*durationMs=\d+/),
  ]);
});

test("a task is exported only when asked for, and JSON Lines holds only the event", async () => {
  expect(String(await exported("--format", "csv"))).not.toContain("invoice");
  expect(String(await exported("--format", "jsonl", "--tasks"))).not.toMatch(/invoice|hasNamesake/);
});

test("the command line shows the table, and tells two agents of one name apart", async () => {
  const { stdout } = await curfew.run([
    "log",
    "--outcomes",
    "--verb",
    "force-kill",
    "--outcome",
    "succeeded",
  ]);
  expect(stdout.trimEnd().split("\n").slice(1)).toEqual([
    expect.stringMatching(
      `billing \\(${past.first.id.slice(-4)}\\) +Force kill +succeeded +omar +dana, lee `,
    ),
  ]);
});

test.each([
  [{ agent: "nobody" }, "NOT_FOUND"],
  [{ request: "req_typo" }, "NOT_FOUND"],
  [{ since: "today", until: "7d" }, "INVALID_ARGUMENT"],
  [{ since: "today", zone: "Mars/Olympus" }, "INVALID_ARGUMENT"],
])("the table, the chart and the export all refuse %j", async (filter, code) => {
  for (const route of ["/log", "/log/overview", "/log/export"])
    expect([route, (await curfew.api(withQuery(route, filter))).error?.code]).toEqual([route, code]);
});

test("in a long, old log the chart counts every row, a day is its zone's, and nothing is lost", async () => {
  await tamper(
    curfew,
    `insert into events (seq, at, type, actor, channel, agent_name, demo, outcome, summary, data, hash)
      select (select max(seq) from events) + n, '2020-01-01T20:00:00Z', 'agent.exited', '{"name": "Curfew"}',
        'supervisor', 'filler', false, case when n % 3 = 0 then 'exited' end, 'It exited.', '{}', ''
      from generate_series(1, 2100) as n`,
    startInProcess,
  );
  expect(await verbs({})).toHaveLength(703);
  const on = async (day: string, zone: string) => (await verbs({ since: day, until: day, zone })).length;
  expect([await on("2020-01-02", "Asia/Tokyo"), await on("2020-01-02", "America/Lima")]).toEqual([700, 0]);
  const inTokyo = ["--since", "2020-01-02", "--until", "2020-01-02", "--zone", "Asia/Tokyo"];
  expect(await exported(...inTokyo)).toHaveLength(700);

  // The three rows are now in a summarised block.
  await expect
    .poll(async () => Number((await curfew.metrics()).match(/^curfew_log_search_backlog (\d+)/m)[1]))
    .toBeLessThan(128);
  await expectSearches();
  const { agents } = await curfew.api("/log/agents?search=BILL");
  expect(agents.map(({ id, hasNamesake }) => [id, hasNamesake])).toEqual([
    [past.second.id, true],
    [past.first.id, true],
  ]);
});
