// Operations that are set for later.
import { afterAll, beforeAll, expect, test } from "vitest";
import { HOUR, MINUTE, skipAhead } from "../support/clock";
import { Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { pidsIn } from "../support/processes";
import { SLEEPER } from "../support/programs";

const curfew = new Curfew();
beforeAll(() => startInProcess(curfew));
afterAll(() => curfew.close());

const spawn = (name: string, fields = {}) => curfew.spawn(name, SLEEPER, { backend: "process", ...fields });
const ended = (operation) => curfew.untilOperation(operation, ({ endedAt }) => endedAt);

test("a stop and a wake wait for their times through a restart, hold nothing meanwhile, and reach a later child", async () => {
  const agent = await spawn("timed");
  const { status, operations } = await curfew.cli("hibernate", "timed", "--in", "1h", "--yes");
  const wake = await curfew.request("wake", agent, { in: "2h" });
  expect([status, operations[0].status, operations[0].receipt]).toEqual([0, "scheduled", null]);
  expect(await curfew.agent(agent)).toMatchObject({
    operationId: null,
    scheduled: [{ verb: "hibernate" }, { verb: "wake" }],
  });
  expect((await curfew.run(["ls"])).stdout).toMatch(/hibernate in (1h|\d+m)/);
  for (const verb of ["pause", "unpause"])
    expect((await curfew.perform(verb, agent)).status).toBe("succeeded");
  const child = await spawn("late child", { parent: agent.id });

  await startInProcess(curfew);
  skipAhead(HOUR);
  expect((await ended(operations[0])).status).toBe("succeeded");
  expect([await curfew.phases([agent, child]), pidsIn(agent.directory)]).toEqual([
    ["hibernated", "hibernated"],
    [],
  ]);
  skipAhead(HOUR);
  await ended(wake);
  await expect.poll(() => curfew.phases([agent, child])).toEqual(["running", "running"]);
});

test("a pause sets no gate before its time, and one that is cancelled never runs", async () => {
  const [kept, paused] = [await spawn("kept"), await spawn("paused")];
  const [cancelled, pause] = [
    await curfew.request("pause", kept, { in: "5m" }),
    await curfew.request("pause", paused, { in: "6m" }),
  ];
  expect((await curfew.agent(paused)).gate).toBe(null);
  expect(
    (await (await curfew.caller("meddler")).api(`/operations/${cancelled.id}/cancel`, {})).httpStatus,
  ).toBe(403);
  expect((await curfew.cli("operations", "cancel", cancelled.id)).operation.status).toBe("cancelled");
  skipAhead(10 * MINUTE);
  await ended(pause);
  expect(await curfew.phases([kept, paused])).toEqual(["running", "paused"]);
});

test("it never reaches a later agent of the same name", async () => {
  const first = await spawn("namesake");
  const kill = await curfew.request("force-kill", first, { in: "5m" });
  await curfew.perform("force-kill", first);
  const second = await spawn("namesake");
  skipAhead(10 * MINUTE);
  expect(await ended(kill)).toMatchObject({
    status: "expired",
    summary: expect.stringContaining("ended first"),
  });
  expect(pidsIn(second.directory)).toHaveLength(1);
});

test("a stop whose wake has passed too is left out", async () => {
  const agent = await spawn("overslept");
  const both = [
    await curfew.request("hibernate", agent, { in: "1h" }),
    await curfew.request("wake", agent, { in: "2h" }),
  ];
  skipAhead(3 * HOUR);
  for (const operation of both) expect((await ended(operation)).status).toBe("expired");
  expect(await curfew.agent(agent)).toMatchObject({ phase: "running", runId: agent.runId });
});

test("it is approved when it is asked for, and lapses with its requester's rights", async () => {
  const [omar, lena] = [await curfew.person("omar", "operator"), await curfew.person("lena", "operator")];
  const [doomed, reprieved] = [await spawn("doomed"), await spawn("reprieved")];
  const operations = [];
  for (const [caller, agent] of [
    [omar, doomed],
    [lena, reprieved],
  ]) {
    const asked = await caller.ask("kill", [agent], { in: "3h" });
    expect((await curfew.api("/log?type=request.opened")).events[0].summary).toMatch(/start at .* UTC/);
    await curfew.api(`/requests/${asked.requestId}/approve`, {});
    operations.push(await curfew.operation(asked.operations[0]));
  }
  expect(operations[0]).toMatchObject({ status: "scheduled", approval: { kind: "review" } });
  await curfew.api(`PATCH /users/${lena.id}`, { role: "viewer" });
  skipAhead(3 * HOUR);
  expect([(await ended(operations[0])).status, (await ended(operations[1])).status]).toEqual([
    "succeeded",
    "cancelled",
  ]);
  expect(await curfew.phases([doomed, reprieved])).toEqual(["terminated", "running"]);
});

test("a time or an option that makes no sense is refused, with its cause", async () => {
  const agent = await spawn("untouched");
  for (const [verb, options, cause] of [
    ["kill", { at: "2020-01-01 10:00" }, "has passed"],
    ["kill", { at: "2999-01-01 10:00" }, "more than a year"],
    ["kill", { at: "7" }, "not a time"],
    ["kill", { at: "19:00", in: "5m" }, "both"],
    ["kill", { in: "5" }, "with a unit"],
    ["force-kill", { afterTurn: true }, "no option"],
    ["hibernate", { untilReset: true }, "not rate-limited"],
    ["interrupt", {}, "generic program"],
  ])
    await expect(curfew.request(verb, agent, options)).rejects.toThrow(cause);
  expect(await curfew.agent(agent)).toMatchObject({ phase: "running", scheduled: [], request: null });
});

test("cancelling a wake that is set for later cancels it for a protected child too", async () => {
  const parent = await spawn("sleepy-parent");
  const child = await curfew.spawn("sleepy-child", SLEEPER, { parent: parent.id, protected: true });
  const admin = curfew.as(curfew.token);
  for (const operation of (await admin.ask("hibernate", [parent, child])).operations) await ended(operation);
  const { operations } = await admin.ask("wake", [parent], { in: "5m" });
  expect(operations).toHaveLength(2);
  await curfew.api(`/operations/${operations[0].id}/cancel`, {});
  expect((await curfew.agent(child)).scheduled).toEqual([]);
});
