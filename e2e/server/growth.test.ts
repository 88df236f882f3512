// Costs that must not grow with the number of waiting kills, levels, readers or targets. They are counted, not timed.

import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { PgPreparedQuery } from "drizzle-orm/pg-core";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { currentRuntime } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { updateOperation } from "@/lib/store/operation-changes";
import { operationAndAgent } from "@/lib/store/operations";
import { reachOf } from "@/lib/store/subtree";
import { writerForStep } from "@/lib/supervisor/while-holding";
import { LIMITS } from "@/lib/util/limits";
import { Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { until } from "../support/processes";
import { SLEEPER } from "../support/programs";

const curfew = new Curfew();
const gitCalls = curfew.intercept("git", `printf . >>${curfew.root}/git-fault`);
beforeAll(() => startInProcess(curfew));
afterEach(() => void vi.restoreAllMocks());
afterAll(() => curfew.close());

const SUBTREE = /with recursive below/;

/** Returns a function that counts the statements from now on that match. */
function watchStatements() {
  const { calls } = vi.spyOn(PgPreparedQuery.prototype, "queryWithCache").mock;
  return (pattern: RegExp) => calls.filter(([text]) => pattern.test(text)).length;
}

const spawn = (name: string, fields = {}) => curfew.spawn(name, SLEEPER, { backend: "process", ...fields });
const untilStatus = (operation, wanted) =>
  curfew.untilOperation(operation, ({ status }) => status === wanted);

test("kills that wait for a person run no git and no step, and still notice a commit and a decision", async () => {
  const agents = [];
  for (const name of ["commits", "continued", "cancelled"])
    agents.push(await spawn(name, { cwd: curfew.repository({ dirty: true }) }));
  const [commits, continued, cancelled] = await Promise.all(
    agents.map((agent) => curfew.perform("kill", agent)),
  );
  // A new agent's activity settles first, and each change of it is worth a check.
  await expect
    .poll(async () => {
      fs.writeFileSync(gitCalls, "");
      const count = watchStatements();
      await sleep(4000);
      const counts = [fs.statSync(gitCalls).size, count(SUBTREE)];
      vi.restoreAllMocks();
      return counts;
    })
    .toEqual([0, 0]);

  curfew.commit(agents[0].directory);
  await curfew.api(`/operations/${continued.id}/continue`, {});
  await curfew.api(`/operations/${cancelled.id}/cancel`, {});
  // The poll gives up well before the minute after which a kill checks anyway.
  await expect
    .poll(() =>
      Promise.all([commits, continued, cancelled].map(async (one) => (await curfew.operation(one)).status)),
    )
    .toEqual(["succeeded", "succeeded", "cancelled"]);
});

test("a step writes without reading its operation again, unless somebody else has changed it", async () => {
  const runtime = currentRuntime();
  const { id } = await curfew.perform(
    "kill",
    await spawn("held", { cwd: curfew.repository({ dirty: true }) }),
  );
  const whileHolding = writerForStep(runtime, await operationAndAgent(runtime.db, id));
  const addToReason = (word) =>
    whileHolding(async (tx, current) => {
      const reason = `${current.reason ?? ""}${word}`;
      await updateOperation(tx, id, { reason, status: current.status });
      return { ...current, reason };
    });
  const count = watchStatements();
  const WHOLE_ROW = /select "id", "seq", .* from "operations" where "operations"."id" = any/;
  expect([await addToReason("a"), await addToReason("b"), count(WHOLE_ROW)]).toEqual([true, true, 0]);

  await write(runtime, (tx) => updateOperation(tx, id, { reason: "other " }));
  expect([await addToReason("c"), count(WHOLE_ROW)]).toEqual([true, 1]);

  const late = writerForStep(runtime, await operationAndAgent(runtime.db, id));
  await curfew.perform("force-kill", { id: (await curfew.operation({ id })).agentId });
  expect(await late((tx) => updateOperation(tx, id, { status: "running" }))).toBe(false);
  expect(await curfew.operation({ id })).toMatchObject({ status: "superseded", reason: "other c" });
});

test("a step sends only what it changes of the steps and the receipt, and the row ends up whole", async () => {
  const runtime = currentRuntime();
  const agent = await spawn("patched", { cwd: curfew.repository({ dirty: true }) });
  const { id } = await curfew.perform("kill", agent);
  const { calls } = vi.spyOn(PgPreparedQuery.prototype, "queryWithCache").mock;
  async function change(receipt, detail) {
    const before = await operationAndAgent(runtime.db, id);
    const { steps } = before.operation;
    const changes = {
      steps: steps.with(-2, { ...steps.at(-2), detail }),
      receipt: { ...before.operation.receipt, ...receipt },
    };
    calls.length = 0;
    await writerForStep(runtime, before)((tx) => updateOperation(tx, id, changes).then(() => null));
    const [[, [sent]]] = calls.filter(([text]) => text.includes('update "operations"'));
    expect((await operationAndAgent(runtime.db, id)).operation).toEqual({ ...before.operation, ...changes });
    return JSON.parse(sent)[0];
  }

  const { steps, receipt } = await change({ place: "here", warnings: ["one"] }, "first");
  expect([steps.filter(Boolean), receipt]).toEqual([
    [expect.objectContaining({ detail: "first" })],
    { place: "here", warnings: ["one"] },
  ]);
  expect((await change({ warnings: [], screenHash: "h" }, undefined)).receipt).not.toHaveProperty("place");
  await change({ screenHash: null }, "second");
  await change({ place: undefined }, "third");
  await curfew.perform("force-kill", agent);
});

test("a deep tree is read in one statement, and a few times for each agent that is killed", async () => {
  const depth = 12;
  const chain = [];
  for (let level = 0; level < depth; level++)
    chain.push(await spawn(`level-${level}`, { parent: chain.at(-1)?.id }));
  const count = watchStatements();
  const { agents } = await reachOf(currentRuntime().db, "kill", [chain[0]]);
  expect(agents.map(({ id }) => id)).toEqual(chain.map(({ id }) => id));
  expect(count(/parent_id"? = /)).toBe(1);

  const { receipt } = await untilStatus(await curfew.request("kill", chain[0]), "succeeded");
  expect(receipt.descendants).toHaveLength(depth - 1);
  // To begin waiting, to go on, and for the receipt; and some to spare for a slow machine.
  expect(count(/parent_id"? = /)).toBeLessThanOrEqual(5 * depth);
});

test("2,000 targets take a few statements, known or not", async () => {
  const { id, name } = await spawn("known");
  const count = watchStatements();
  const targets = Array.from({ length: LIMITS.targets }, (_, index) => `known${index}`);
  const { error } = await curfew.api("/operations", { verb: "kill", targets });
  expect(error).toMatchObject({
    code: "NOT_FOUND",
    message: expect.stringContaining('"known0"'),
    hint: expect.stringContaining('"known"'),
  });
  // Once for the refusal, and once for its event.
  expect(count(/^select "name", "issue" from/)).toBe(2);

  const batches = targets.map((_, index) => `batch_${String(index).padStart(16, "0")}`);
  expect((await curfew.api("/operations", { verb: "wake", targets: batches })).httpStatus).toBe(404);
  expect(count(/"hibernated_in_batch_id" = /)).toBe(2);

  const known = targets.map((_, index) => [id, name, `name:${name}`][index % 3]);
  expect((await curfew.api("/operations", { verb: "pause", targets: known })).operations).toHaveLength(1);
  expect(count(/jsonb_array_elements_text.*"issue"/s)).toBeLessThanOrEqual(3);
});

async function openReader(token: string) {
  const hangUp = new AbortController();
  onTestFinished(() => hangUp.abort());
  const response = await fetch(`${curfew.url}/api/v1/events`, {
    headers: { authorization: `Bearer ${token}` },
    signal: hangUp.signal,
  });
  const reader = { response, text: "", close: () => hangUp.abort() };
  const read = async () => {
    for await (const chunk of response.body) reader.text += Buffer.from(chunk);
  };
  if (response.ok) read().catch(() => {});
  return reader;
}

test("readers share their reads of the log and of their token, up to a limit that others do not feel", async () => {
  const agent = await spawn("watched");
  const { token } = await curfew.person("viewer", "viewer");
  const readers = await Promise.all(
    Array.from({ length: LIMITS.streamReadersPerCaller }, () => openReader(token)),
  );
  expect((await curfew.api("/events", undefined, token)).error).toMatchObject({
    code: "RESOURCE_EXHAUSTED",
    message: expect.stringContaining(`${LIMITS.streamReadersPerCaller} event streams`),
  });
  expect((await openReader(curfew.token)).response.status).toBe(200);

  const pings = () => readers[0].text.split("event: ping").length;
  await until(() => pings() > 2);
  const [count, before] = [watchStatements(), pings()];
  await curfew.request("force-kill", agent);
  await until(
    () => pings() > before && readers.every(({ text }) => text.includes("operation.succeeded")),
    60_000,
  );
  for (const pattern of [/from "events" where "events"."seq" > /, /from "tokens" left join/]) {
    expect(count(pattern)).toBeGreaterThan(0);
    expect(count(pattern)).toBeLessThan(readers.length / 2);
  }

  readers[0].close();
  await expect.poll(async () => (await openReader(token)).response.status).toBe(200);
});
