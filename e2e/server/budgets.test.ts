import { afterAll, beforeAll, expect, test } from "vitest";
import { startInProcess } from "../support/in-process";
import { pidsIn, until } from "../support/processes";
import { SLEEPER } from "../support/programs";
import { untilQuiet } from "../support/promises";
import { CurfewWithClaude } from "../support/stand-in";
import { failures, prompt, recordingAgent, response } from "../support/transcripts";

const curfew = new CurfewWithClaude();
beforeAll(() => startInProcess(curfew));
const portable = new CurfewWithClaude();
afterAll(() => curfew.close().then(() => portable.close()));

const seen = (agent) => expect.poll(() => curfew.agent(agent), { timeout: 30_000 });
const frozen = (agent) => seen(agent).toMatchObject({ phase: "paused", frozen: true, operationId: null });
const spend = (agent, costUsd: number) => curfew.api("/reports", { agent: agent.id, usage: { costUsd } });
const setBudget = (agent, budget, caller = curfew) => caller.api(`PATCH /agents/${agent.id}`, { budget });
const eventsOf = async (agent, kind: RegExp) =>
  (await curfew.events(agent)).filter(({ type }) => kind.test(type));
const turnOn = (workspace: string, policy: string, limit) =>
  curfew.api("/policies", { workspace, policy, limit });
const preview = async (workspace: string, policy: string, limit: string) =>
  (await curfew.api(`/policies/preview?${new URLSearchParams({ workspace, policy, limit })}`)).preview;

test("a budget warns at 80%, freezes at its limit with no approval, and holds until it is raised, across a restart", async () => {
  const workspace = "strict";
  await curfew.person("dana", "approver");
  await curfew.api("/workspaces", { name: workspace, rules: { pause: { quorum: 1 } } });
  const agent = await recordingAgent(curfew, "thrifty", { workspace, budget: "10k tokens" });
  expect(agent.budget).toMatchObject({ unit: "tokens", limit: 10_000, isEnforced: true });
  agent.write(
    prompt("Go"),
    [1, 2, 3, 4].map(() => response("More.")),
  );
  await until(async () => (await eventsOf(agent, /budget.warned/)).length > 0);
  expect(await curfew.agent(agent)).toMatchObject({ phase: "running", alerts: [] });

  agent.write(response("One too many."));
  await frozen(agent);
  await startInProcess(curfew);
  const why = "thrifty has used 10K tokens of its budget of 10K tokens.";
  expect(await curfew.agent(agent)).toMatchObject({
    alerts: [{ kind: "over-budget", detail: why }],
    gate: { reason: why },
  });
  expect((await curfew.cli("unpause", agent.id)).error).toMatchObject({
    code: "FAILED_PRECONDITION",
    hint: expect.stringContaining("--budget '20000 tokens'"),
  });
  expect((await curfew.run(["set", agent.id, "--budget", "20000 tokens"])).stdout).toContain(
    "It is still paused",
  );
  expect((await curfew.perform("unpause", agent)).status).toBe("succeeded");
  expect(await curfew.agent(agent)).toMatchObject({ phase: "running", alerts: [] });
  expect((await eventsOf(agent, /^budget/)).map(({ type }) => type)).toEqual([
    "budget.warned",
    "budget.reached",
    "budget.changed",
  ]);
});

test("an agent can neither raise its budget nor escape it by spawning, and ended children still count", async () => {
  const parent = await curfew.caller("lead", { workspace: "tree", budget: "$1" });
  const bystander = await curfew.spawn("bystander", SLEEPER, { workspace: "tree" });
  const spawn = (name, fields = {}) =>
    parent.api("/agents", { name, command: SLEEPER, cwd: curfew.directory(), ...fields });
  const [{ agent: first }, { agent: second }] = [
    await spawn("first"),
    await spawn("second", { budget: "$500" }),
  ];
  for (const target of [parent, second])
    expect((await setBudget(target, "$900", parent)).error.code).toBe("PERMISSION_DENIED");
  await spend(first, 0.6);
  await parent.ask("force-kill", [first]);
  await until(() => pidsIn(first.directory).length === 0);
  await spend(second, 0.6);
  await Promise.all([parent, second].map(frozen));
  expect((await curfew.agent(second)).overBudget).toMatchObject({ limit: 1, holder: { name: "lead" } });
  expect((await spawn("third")).error).toBeDefined();
  expect(await curfew.phases([bystander])).toEqual(["running"]);

  // Hibernating and waking is no way round it either.
  expect((await curfew.perform("hibernate", parent)).status).toBe("succeeded");
  await expect(curfew.request("wake", parent)).rejects.toThrow("over budget");
  await setBudget(parent, "none");
  await expect(curfew.request("wake", parent)).rejects.toThrow(/of its budget of \$1\.00\.$/);
  for (const verb of ["unpause", "wake"]) await curfew.perform(verb, parent);
  expect(await curfew.phases([parent, second])).toEqual(["running", "running"]);
});

test("a budget that cannot be enforced says so when it is set, and a wrong one changes nothing", async () => {
  const blind = await curfew.spawn("blind", SLEEPER);
  expect((await curfew.run(["set", "blind", "--budget", "$5"])).stdout).toContain(
    "Its budget cannot be enforced",
  );
  await curfew.api("/reports", { agent: blind.id, usage: { model: "house-model", outputTokens: 10 } });
  expect((await curfew.agent(blind)).budget).toMatchObject({
    isEnforced: false,
    warning: expect.stringContaining("No price is known for house-model"),
  });
  for (const [given, cause] of [
    ["5", "ambiguous"],
    ["$0", "at least"],
    ["5 euros", "dollars or tokens"],
    ["", "shell"],
  ])
    expect((await curfew.run(["set", "blind", "--budget", given])).stderr).toContain(cause);
  const viewer = await curfew.person("vera", "viewer");
  expect((await setBudget(blind, "$9", viewer)).error.code).toBe("PERMISSION_DENIED");
  expect((await curfew.agent(blind)).budget.limit).toBe(5);
  expect((await setBudget(blind, " 2M Tokens ")).agent.budget).toMatchObject({
    limit: 2e6,
    used: 10,
    isEnforced: true,
  });
});

test("a template's budget comes with its agents, and an agent may only lower it", async () => {
  await curfew.api("/templates", { name: "frugal", command: "sleep 180", budget: "$3" });
  const caller = await curfew.caller("foreman");
  const start = (name, budget?) =>
    caller.api("/agents", { name, template: "frugal", cwd: curfew.directory(), budget });
  expect((await start("plain")).agent.budget.limit).toBe(3);
  expect((await start("lower", "$2")).agent.budget.limit).toBe(2);
  expect((await start("higher", "$4")).error.code).toBe("PERMISSION_DENIED");
});

test("the policy for each agent is previewed, and spares a service and an agent with its own budget", async () => {
  const workspace = "each";
  const agents = [
    await curfew.spawn("plain", SLEEPER, { workspace }),
    await curfew.spawn("own", SLEEPER, { workspace, budget: "$50" }),
    await curfew.spawn("queue", SLEEPER, { workspace, kind: "service" }),
  ];
  for (const agent of agents) await spend(agent, 3);
  expect((await preview(workspace, "budget", "$2")).agents).toMatchObject([
    { name: "plain", exemption: null },
    { name: "own", exemption: "it has a budget of its own" },
    { name: "queue", exemption: "it is a service" },
  ]);
  await turnOn(workspace, "budget", "$2");
  await frozen(agents[0]);
  await untilQuiet(curfew);
  expect(await curfew.phases(agents)).toEqual(["paused", "running", "running"]);
});

test("a workspace's day counts ended agents, freezes the rest, and lets none start", async () => {
  const workspace = "daily";
  await turnOn(workspace, "daily-budget", "$5");
  const [gone, busy, quiet, outside] = [
    await curfew.spawn("gone", ["sh", "-c", "curfew report --cost-usd 3"], { workspace }),
    await curfew.spawn("busy", SLEEPER, { workspace, budget: "$50" }),
    await curfew.spawn("quiet", SLEEPER, { workspace }),
    await curfew.spawn("outside", SLEEPER),
  ];
  await seen(gone).toMatchObject({ phase: "exited", spend: { costUsd: 3 } });
  await spend(busy, 2);
  await Promise.all([busy, quiet].map(frozen));
  expect(await curfew.phases([outside])).toEqual(["running"]);
  await expect(curfew.spawn("late", SLEEPER, { workspace })).rejects.toThrow("daily budget of $5.00");
  await turnOn(workspace, "daily-budget", "$10");
  expect((await curfew.perform("unpause", quiet)).status).toBe("succeeded");
});

test("the looping policy is off at first; then it interrupts once, or pauses", async () => {
  const workspace = "loops";
  const agent = await recordingAgent(curfew, "stuck", { workspace });
  await curfew.tell(agent, "BUSY");
  agent.write(failures(6));
  await seen(agent).toMatchObject({ activity: "working", alerts: [{ kind: "looping" }] });
  expect(await preview(workspace, "looping", "interrupt")).toMatchObject({
    agents: [{ name: "stuck", exemption: null }],
  });
  expect(curfew.logged(agent, "interrupted")).toEqual([]);

  await turnOn(workspace, "looping", "interrupt");
  await curfew.untilActivity(agent, "idle");
  expect([curfew.logged(agent, "interrupted"), await eventsOf(agent, /turn.interrupted/)]).toMatchObject([
    [true],
    [{ actor: { type: "policy" } }],
  ]);

  const second = await recordingAgent(curfew, "stuck-too", { workspace });
  await turnOn(workspace, "looping", "pause");
  second.write(prompt("Try again"), failures(6));
  await frozen(second);
  expect(JSON.stringify(await curfew.events(second))).not.toContain("npm test");
});

test("a CLI that cannot be frozen is stopped at its limit and comes back in its conversation, unless a hibernate needs approval", async () => {
  portable.env.CURFEW_CONTAINMENT = "portable";
  await portable.start();
  await portable.shellSession("typed", "QUIRKS=session-file claude");
  await portable.shellSession("plain", "sleep 180");
  await portable.shellSession("script", "QUIRKS=session-file sh -c 'for round in 1 2; do claude; done'");
  const [agent, plain] = [await portable.adopt("typed"), await portable.adopt("plain")];
  const script = await portable.adopt("script");
  const converse = async (cli) => {
    await portable.untilActivity(cli, "idle");
    await portable.tell(cli, "Go");
    return until(async () => (await portable.agent(cli)).conversationId);
  };
  const [conversationId] = await Promise.all([agent, script].map(converse));
  for (const { id } of [agent, plain, script])
    await portable.api("/reports", { agent: id, usage: { costUsd: 2 } });
  const rule = (quorum) => portable.api("/workspaces", { name: "default", rules: { hibernate: { quorum } } });

  await rule(1);
  expect((await setBudget(agent, "1usd", portable)).agent.budget.warning).toContain("needs approval");
  expect((await setBudget(plain, "1usd", portable)).agent.budget.warning).toContain("could lose its work");
  // Its conversation is known, but its script would start a new one.
  expect((await setBudget(script, "1usd", portable)).agent.budget.warning).toContain("could lose its work");
  await until(async () => (await portable.events(agent)).some(({ type }) => type === "budget.reached"));
  expect((await portable.api("/operations")).operations).toEqual([]);

  await rule(0);
  await expect
    .poll(() => portable.agent(agent))
    .toMatchObject({ phase: "paused", frozen: false, operationId: null });
  expect(pidsIn(agent.directory)).toHaveLength(1);
  expect(await portable.phases([plain, script])).toEqual(["running", "running"]);
  await setBudget(agent, "5usd", portable);
  expect((await portable.perform("unpause", agent)).status).toBe("succeeded");
  expect(await portable.agent(agent)).toMatchObject({ phase: "running", conversationId });
});
