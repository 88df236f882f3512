import fs from "node:fs";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { HOUR, jumpTo, MINUTE, skipAhead } from "../support/clock";
import { Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { pidsIn, until } from "../support/processes";
import { SLEEPER } from "../support/programs";
import { untilQuiet } from "../support/promises";

const curfew = new Curfew();
beforeAll(() => startInProcess(curfew));
afterAll(() => curfew.close());
afterEach(async () => {
  for (const { id } of (await curfew.api("/schedules")).schedules)
    await curfew.api(`DELETE /schedules/${id}`);
});

const YEAR = new Date().getUTCFullYear() + 1;

/** A time in UTC, some days from the last Sunday of a month. In March and October, Europe changes its clocks on that day. */
function utc(month: number, days: number, time: string) {
  const last = new Date(Date.UTC(YEAR, month, 0));
  const [hours, minutes] = time.split(":").map(Number);
  return new Date(Date.UTC(YEAR, month, days - last.getUTCDay(), hours, minutes));
}
const winter = (days: number, time: string) => utc(1, days, time);

let count = 0;
async function setUp(start: Date, fields = {}) {
  const workspace = `shop-${++count}`;
  const spawn = (name: string, more = {}) =>
    curfew.spawn(name, SLEEPER, { workspace, backend: "process", ...more });
  const agent = await spawn("worker");
  jumpTo(start);
  const terms = { name: workspace, workspace, stop: "19:00", wake: "08:00", zone: "UTC", ...fields };
  const { schedule, warning } = await curfew.api("/schedules", terms);
  const events = async (kind = /^schedule\./) =>
    (await curfew.api(`/log?workspace=${workspace}&limit=1000`)).events
      .reverse()
      .filter(({ type }) => kind.test(type));
  const kinds = async () =>
    (await events())
      .map(({ type }) => type.slice(9))
      .filter((kind) => kind !== "added" && kind !== "changed");
  const shown = async () => (await curfew.api("/schedules")).schedules.find(({ id }) => id === schedule.id);
  /** Moves the clock, and waits until the schedule has done these things in all. */
  async function at(time: Date, ...done: string[]) {
    jumpTo(time);
    await expect.poll(kinds).toEqual(done);
    await untilQuiet(curfew);
  }
  return { workspace, spawn, agent, schedule, warning, events, kinds, shown, at };
}

/** The server is down while the clock moves. */
async function restartAt(time: Date) {
  await curfew.stop();
  jumpTo(time);
  await startInProcess(curfew);
}

test("the evening warns and spares, and the morning wakes exactly those that it stopped and lifts no gate", async () => {
  const { spawn, agent, at, events, shown, schedule } = await setUp(winter(1, "12:00"));
  const [gated, early, asleep, frozen] = await Promise.all(
    ["gated", "early", "asleep", "frozen"].map((name) => spawn(name)),
  );
  const spared = [
    await spawn("db", { kind: "service" }),
    await spawn("precious", { protected: true }),
    await curfew.spawn("elsewhere", SLEEPER),
  ];
  await curfew.perform("hibernate", asleep);
  await curfew.perform("pause", frozen);
  expect((await curfew.api("/fleet")).nextCurfew).toMatchObject({
    scheduleId: schedule.id,
    at: winter(1, "19:00").toISOString(),
  });

  await at(winter(1, "18:51"), "warned");
  expect((await events()).at(-1).summary).toMatch(/will hibernate 3 agents in \dm/);
  await at(winter(1, "19:00"), "warned", "stopped");
  expect(await curfew.phases([agent, gated, early, frozen, ...spared])).toEqual([
    ...Array(3).fill("hibernated"),
    "paused",
    ...Array(3).fill("running"),
  ]);
  expect(pidsIn(agent.directory)).toEqual([]);
  expect(
    (await events())
      .at(-1)
      .data.spared.map(({ name }) => name)
      .sort(),
  ).toEqual(["db", "frozen", "precious"]);
  expect((await events(/agent.hibernated/)).at(-1)).toMatchObject({
    actor: { type: "schedule", id: schedule.id },
    channel: "schedule",
  });

  await curfew.perform("pause", gated);
  await curfew.perform("wake", early);
  await curfew.perform("hibernate", early);
  expect(await shown()).toMatchObject({ asleep: 2, nextWakeAt: winter(2, "08:00").toISOString() });
  await restartAt(winter(2, "07:00"));
  await at(winter(2, "08:00"), "warned", "stopped", "woke");
  expect(await curfew.phases([agent, gated, early, asleep, frozen])).toEqual([
    "running",
    "hibernated",
    "hibernated",
    "hibernated",
    "paused",
  ]);
  expect((await curfew.agent(gated)).gate).not.toBe(null);
  expect((await events()).at(-1).summary).toMatch(/wake 1 agent, and spared gated \(.* paused it\)/);
});

test.each([
  ["forward", 3, "18:00", "06:00", "17:00"],
  ["back", 10, "17:00", "07:00", "18:00"],
])(
  "it keeps to the wall clock on the night that the clocks go %s",
  async (_, month, stop, wake, nextStop) => {
    const { agent, at, shown } = await setUp(utc(month, -1, "12:00"), { zone: "Europe/Berlin" });
    await at(utc(month, -1, stop), "stopped");
    expect(await shown()).toMatchObject({
      asleep: 1,
      nextWakeAt: utc(month, 0, wake).toISOString(),
      nextStopAt: utc(month, 0, nextStop).toISOString(),
    });
    await at(utc(month, 0, wake), "stopped", "woke");
    expect((await curfew.agent(agent)).phase).toBe("running");
  },
);

test("after a missed evening it stops once, after a missed night it does nothing, and a missed morning waits for the next", async () => {
  const { agent, at, kinds } = await setUp(winter(1, "12:00"));
  await restartAt(winter(2, "09:00"));
  await expect.poll(kinds).toEqual(["missed"]);
  expect(await curfew.agent(agent)).toMatchObject({ phase: "running", runId: agent.runId });

  await restartAt(winter(4, "23:00"));
  await at(winter(4, "23:01"), "missed", "stopped");
  await restartAt(winter(5, "22:00"));
  await at(winter(5, "22:01"), "missed", "stopped", "stopped");
  expect((await curfew.agent(agent)).phase).toBe("hibernated");
  await restartAt(winter(7, "11:00"));
  await at(winter(7, "11:01"), "missed", "stopped", "stopped", "missed", "woke");
  const { operations } = await curfew.api(`/operations?agentId=${agent.id}`);
  expect(operations.map(({ verb, status }) => `${verb} ${status}`)).toEqual([
    "wake succeeded",
    "hibernate succeeded",
  ]);
});

test("an operator skips one stop however often they ask, and puts the next off, but not past the morning", async () => {
  const { agent, schedule, at, shown } = await setUp(winter(1, "12:00"));
  const omar = await curfew.person("omar", "operator");
  for (const _ of [1, 2])
    expect((await omar.cli("schedules", "skip", schedule.name)).schedule.nextStopAt).toBe(
      winter(2, "19:00").toISOString(),
    );
  jumpTo(winter(1, "19:00"));
  await expect.poll(async () => (await shown()).skippedAt).toBe(null);

  const skips = ["skipped", "skipped"];
  await at(winter(2, "18:55"), ...skips, "warned");
  expect((await omar.cli("schedules", "put-off", schedule.name, "--by", "13h")).error.message).toContain(
    "after its wake",
  );
  await omar.cli("schedules", "put-off", schedule.name, "--by", "1h");
  await at(winter(2, "19:55"), ...skips, "warned", "put-off", "warned");
  expect((await curfew.agent(agent)).phase).toBe("running");
  await at(winter(2, "20:00"), ...skips, "warned", "put-off", "warned", "stopped");
  expect((await shown()).nextStopAt).toBe(winter(3, "19:00").toISOString());
});

test("a schedule that pauses lifts only its own gates, and none while the whole fleet is paused", async () => {
  const { agent, spawn, at } = await setUp(winter(1, "12:00"), { verb: "pause" });
  const held = await spawn("held");
  await at(winter(1, "19:00"), "stopped");
  await curfew.perform("pause", held);
  await at(winter(2, "08:00"), "stopped", "woke");
  expect(await curfew.phases([agent, held])).toEqual(["running", "paused"]);

  await at(winter(2, "19:00"), "stopped", "woke", "stopped");
  await curfew.api("/fleet/pause", {});
  await at(winter(3, "08:00"), "stopped", "woke", "stopped", "woke");
  expect((await curfew.agent(agent)).phase).toBe("paused");
  await curfew.api("/fleet/unpause", {});
});

test("it obeys approval rules, says so when it is saved, and can be given a standing approval", async () => {
  const { agent, workspace, schedule, at } = await setUp(winter(1, "12:00"));
  await curfew.api("/workspaces", { name: workspace, rules: { hibernate: { quorum: 1 } } });
  expect((await curfew.api(`PATCH /schedules/${schedule.id}`, { days: "daily" })).warning).toContain(
    "needs approval",
  );
  await at(winter(1, "19:00"), "stopped");
  expect(await curfew.agent(agent)).toMatchObject({ phase: "running", request: { verb: "hibernate" } });
  skipAhead(HOUR);
  await until(async () => !(await curfew.agent(agent)).request);
  expect((await curfew.agent(agent)).phase).toBe("running");

  await curfew.api("/standing-approvals", {
    holder: "schedules",
    verbs: ["hibernate"],
    workspace,
    reason: "evenings",
  });
  await at(new Date(winter(2, "19:00").getTime() + MINUTE / 2), "stopped", "stopped");
  expect((await curfew.agent(agent)).phase).toBe("hibernated");
});

test("the command line adds, changes and removes one, and bad terms are named", async () => {
  const add = (...args: string[]) => curfew.cli("schedules", "add", "night/é", "--stop", "7pm", ...args);
  for (const [args, cause] of [
    [["--zone", "EST"], "time zone's name"],
    [["--zone", "Mars/Olympus"], "time zone's name"],
    [["--days", "someday"], "must be days"],
    [["--wake", "8"], "time of day"],
    [["--wake", "19:00"], "same time"],
    [["--wake", "8am", "--verb", "kill"], "cannot be woken"],
  ])
    expect((await add(...args)).error.message).toContain(cause);
  expect(
    (await add("--wake", "8am", "--days", "mon-fri", "--zone", "asia/tokyo", "-w", "typo")).warning,
  ).toContain("spelling");
  expect((await add()).error.code).toBe("CONFLICT");
  await curfew.cli("schedules", "change", "night/é", "--stop", "20:30", "--all-workspaces");
  expect((await curfew.run(["schedules"])).stdout).toContain(
    "Hibernate all agents at 20:30 on weekdays, and wake at 08:00 (Asia/Tokyo).",
  );
  await curfew.cli("schedules", "remove", "night/é");
  expect((await curfew.cli("schedules")).schedules).toEqual([]);
});

test("an agent that cannot be hibernated is paused for the night", async () => {
  const { spawn, agent, at } = await setUp(winter(50, "18:55"));
  const cwd = curfew.directory();
  const stuck = await spawn("stuck", { cwd });
  // With its directory gone, it could not be started again.
  fs.rmSync(cwd, { recursive: true });
  await at(winter(50, "18:56"), "warned");
  await at(winter(50, "19:00"), "warned", "stopped", "stopped");
  expect([await curfew.agent(agent), await curfew.agent(stuck)]).toMatchObject([
    { phase: "hibernated" },
    { phase: "paused", frozen: true },
  ]);
  await at(winter(51, "08:00"), "warned", "stopped", "stopped", "woke", "woke");
  expect(await curfew.agent(stuck)).toMatchObject({ phase: "running", gate: null });
});

test("the fleet says who comes back and when, and dropping the wake overnight says how to wake them", async () => {
  const { spawn, agent, schedule, at } = await setUp(winter(53, "18:55"));
  const held = await spawn("held");
  await at(winter(53, "18:56"), "warned");
  await at(winter(53, "19:00"), "warned", "stopped");
  await curfew.perform("pause", held);
  expect((await curfew.api("/fleet")).nextWake).toMatchObject({
    at: winter(54, "08:00").toISOString(),
    agentIds: [agent.id],
  });

  await curfew.perform("unpause", held);
  const { warning } = await curfew.api(`PATCH /schedules/${schedule.id}`, { verb: "pause", wake: null });
  expect((await curfew.api("/fleet")).nextWake).toBe(null);
  await curfew.cli(...warning.split("curfew ")[1].split(" "), "--yes");
  expect(await curfew.phases([agent, held])).toEqual(["running", "running"]);
});
