import { afterAll, expect, test } from "vitest";
import { Curfew } from "../support/curfew";
import { pidsIn, until, untilCounting } from "../support/processes";
import { COUNTER } from "../support/programs";

const curfew = new Curfew();
const demoPids = () => pidsIn(`${curfew.home}/demo`);
afterAll(() => curfew.close());

test("the demo fleet shows every activity and alert, is marked as demo, and ends with the server while others run on", async () => {
  await curfew.start("--demo");
  const real = await curfew.spawn("real", COUNTER);
  const demoAgents = async () => (await curfew.api("/agents")).agents.filter(({ demo }) => demo);
  await expect.poll(demoAgents, { timeout: 60_000 }).toHaveLength(12);
  await expect
    .poll(async () => new Set((await demoAgents()).map(({ activity }) => activity)), { timeout: 60_000 })
    .toEqual(new Set(["working", "idle", "waiting", "unresponsive"]));
  const alerts = async () => (await demoAgents()).flatMap(({ alerts }) => alerts.map(({ kind }) => kind));
  await expect
    .poll(async () => (await alerts()).sort(), { timeout: 60_000 })
    .toEqual(["failing", "looping", "over-budget", "rate-limited"]);
  const stops = async () =>
    (await curfew.api("/log?outcomesOnly=true")).events.map(({ verb, agentName }) => `${verb} ${agentName}`);
  await expect
    .poll(async () => (await stops()).sort(), { timeout: 60_000 })
    .toEqual(["force-kill rename-tables", "kill bump-deps", "pause search-index"]);
  await until(async () => (await demoAgents()).every(({ task, spend }) => task && spend?.costUsd > 0));
  expect((await curfew.api("/spend?since=7d&by=day")).groups.length).toBeGreaterThan(5);
  const { id, subagents } = (await demoAgents()).find(({ name }) => name === "fix-auth");
  expect([subagents.length, (await curfew.api(`/agents/${id}/conversation`)).items[0].kind]).toEqual([
    1,
    "prompt",
  ]);
  expect(demoPids().length).toBeGreaterThan(12);
  const { events } = await curfew.api("/log?limit=1000");
  expect(events.filter(({ agentId, demo }) => agentId && demo === (agentId === real.id))).toEqual([]);

  await curfew.cli("pause", "docs-refresh");
  await curfew.stop();
  expect(demoPids()).toEqual([]);
  await untilCounting(real.directory);
});

test("demo agents end by themselves when the server is killed", async () => {
  await curfew.start("--demo");
  // A frozen one cannot, so the demo's own stops end first, and the one with a budget goes.
  const live = async () => (await curfew.api("/agents")).agents.filter(({ endedAt }) => !endedAt);
  await until(
    async () => !(await live()).some(({ name }) => /^(rename-tables|bump-deps)$/.test(name)),
    60_000,
  );
  await curfew.perform(
    "force-kill",
    (await live()).find(({ name }) => name === "search-index"),
  );
  expect(demoPids()).not.toEqual([]);
  await curfew.stop("SIGKILL");
  await until(() => demoPids().length === 0);
});
