import fs from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startInProcess } from "../support/in-process";
import { until } from "../support/processes";
import { SLEEPER, sh } from "../support/programs";
import { CurfewWithClaude } from "../support/stand-in";

const curfew = new CurfewWithClaude();
let [operator, agent] = [null, null];

const COMMAND = "sh -c 'echo \"[$SERVER_KEY|$MINE]\"; sleep 180'";
const saveTemplate = (name, fields = {}) =>
  curfew.api("/templates", { name, command: COMMAND, directory: curfew.work, ...fields });
let spawned = 0;
const spawn = (caller, fields) => caller.api("/agents", { name: `spawned-${++spawned}`, ...fields });
const exitOf = (one) =>
  until(async () => (await curfew.events(one)).find(({ type }) => type === "agent.exited"));

beforeAll(async () => {
  curfew.env.SERVER_KEY = "from-the-server";
  await startInProcess(curfew);
  operator = await curfew.person("olga", "operator");
  agent = await curfew.caller("caller");
  await saveTemplate("plain");
});
afterAll(() => curfew.close());

describe("templates", () => {
  test("an agent gets the server's variables only from a template that is open to agents, and overrides none", async () => {
    const mcpClient = {
      api: (route, body) => curfew.api(route, body, curfew.token, { "user-agent": "curfew-mcp" }),
    };
    await saveTemplate("keyed", { variables: ["SERVER_KEY"] });
    for (const caller of [agent, mcpClient])
      expect((await spawn(caller, { template: "keyed" })).error.message).toContain("not open to agents");

    await saveTemplate("keyed", { variables: ["SERVER_KEY"], openToAgents: true, backend: "tmux" });
    for (const override of [
      { env: { ENV: "x" } },
      { cwd: curfew.root },
      { backend: "process" },
      { harness: "claude" },
    ])
      for (const caller of [agent, mcpClient])
        expect((await spawn(caller, { template: "keyed", ...override })).error.message).toContain("an admin");

    const callerEnv = { PATH: process.env.PATH, MINE: "own" };
    for (const [template, printed] of [
      ["keyed", "[from-the-server|]"],
      ["plain", "[|own]"],
    ])
      await curfew.untilPrinted((await spawn(agent, { template, callerEnv })).agent, printed);
    expect(
      (await spawn(curfew, { template: "keyed", env: { MINE: "x" }, dryRun: true })).error,
    ).toBeUndefined();
  });

  test("an operator makes a service, protects it, or picks its backend or workspace only as an admin has allowed", async () => {
    const elsewhere = await curfew.spawn("elsewhere", SLEEPER, { backend: "process" });
    const statuses = async (choices) => {
      const answers = choices.map((choice) =>
        spawn(operator, { template: "choosy", dryRun: true, ...choice }),
      );
      return (await Promise.all(answers)).map(({ error }) => error?.code ?? "allowed");
    };
    const choices = [
      { kind: "service" },
      { protected: true },
      { backend: "process" },
      { parent: elsewhere.id },
      { workspace: "invented" },
    ];
    await saveTemplate("choosy");
    expect(await statuses(choices)).toEqual(choices.map(() => "PERMISSION_DENIED"));
    expect(await statuses([{ backend: "tmux", workspace: "default" }])).toEqual(["allowed"]);

    await saveTemplate("choosy", { operatorChoices: ["service", "protected", "backend"] });
    await curfew.api("/workspaces", { name: "invented" });
    expect(await statuses(choices)).toEqual(choices.map(() => "allowed"));
  });
});

describe("repeating a verb", () => {
  test("shows an agent nothing of another workspace's operation", async () => {
    const other = await curfew.claude("other", { workspace: "private" });
    await curfew.tell(other, "hello");
    const hibernation = await curfew.perform("hibernate", other, { handoff: "agent" });
    expect(hibernation.receipt.handoff.text).toBe("handoff in a file");
    const answer = await agent.ask("hibernate", [other]);
    expect(answer.operations).toMatchObject([{ status: "awaiting-approval", receipt: null }]);
    await curfew.api(`/requests/${answer.requestId}/approve`, {});
    const seen = [answer, await agent.api("/operations"), await agent.api(`/operations/${hibernation.id}`)];
    expect(JSON.stringify(seen)).not.toContain("handoff in a file");
    expect(seen[2].httpStatus).toBe(404);

    await curfew.api("/operations", { verb: "pause", targets: [other.id], reason: "the merger is off" });
    await until(async () => (await curfew.api(`/operations?agentId=${other.id}`)).operations[0].endedAt);
    expect((await agent.ask("wake", [other])).error.message).toBe(
      "A wake of other is not possible just now.",
    );
  });

  test("does not tell an agent why one in another workspace could not come back", async () => {
    const homeless = await curfew.spawn("homeless", SLEEPER, { workspace: "private" });
    fs.renameSync(homeless.directory, `${homeless.directory}-moved`);
    expect((await operator.ask("hibernate", [homeless])).error.message).toContain(homeless.directory);
    expect((await agent.ask("hibernate", [homeless])).error.message).toBe(
      "A hibernate of homeless is not possible just now.",
    );
  });

  test("gates an issue only with consent, and in the name of whoever asked", async () => {
    const paused = await curfew.spawn("paused", SLEEPER, { issue: "ENG-1" });
    await curfew.perform("pause", paused);
    const takeUp = async () =>
      (await spawn(curfew, { command: SLEEPER, issue: "ENG-1", dryRun: true })).error?.message;
    expect((await agent.ask("pause", [paused])).repeated).toHaveLength(1);
    const { requestId } = await agent.ask("pause", [paused], { issues: ["ENG-1"] });
    expect(await takeUp()).toBeUndefined();
    await curfew.api(`/requests/${requestId}/approve`, {});
    expect(await takeUp()).toContain("was paused by caller");
  });
});

test("an exit that follows somebody's message is put down to them, and any other to nobody", async () => {
  const listener = await curfew.spawn("listener", sh("echo ready; timeout --foreground 170 head -n 1"));
  const alone = await curfew.spawn("alone", sh("sleep 1"));
  await curfew.untilPrinted(listener, "ready");
  const { messages } = await operator.cli("tell", listener.id, "goodbye");
  expect(["delivered", "unconfirmed"]).toContain(messages[0].status);
  expect(await exitOf(listener)).toMatchObject({
    actor: { name: "olga" },
    summary: expect.stringContaining("Ended after a message from olga"),
  });
  expect((await exitOf(alone)).summary).toContain("Ended without Curfew");
});

test("a queued exit command is not sent once its sender needs approval", async () => {
  const claude = await curfew.claude("queued", { workspace: "changing" });
  const setQuorum = (quorum) => curfew.api("/workspaces", { name: "changing", rules: { kill: { quorum } } });
  await setQuorum(0);
  await curfew.perform("pause", claude);
  const [{ id }] = (await operator.api("/messages", { target: claude.id, text: "/exit" })).messages;
  await setQuorum(1);
  await curfew.perform("unpause", claude);
  await expect
    .poll(async () => (await curfew.api(`/messages?ids=${id}`)).messages[0].detail)
    .toContain("needs approval");
  expect(curfew.logged(claude, "submitted")).toEqual([]);
});

test("a freeze never waits, and a pause that stops waits only where hibernate would", async () => {
  const [lax, strict] = [
    await curfew.spawn("lax", SLEEPER),
    await curfew.spawn("strict", SLEEPER, { workspace: "strict" }),
  ];
  await curfew.api("/workspaces", { name: "strict", rules: { hibernate: { quorum: 1 } } });
  const waits = async (one, options) => (await operator.ask("pause", [one], options)).requestId !== null;
  expect([
    await waits(lax, { stop: true }),
    await waits(strict, { stop: true }),
    await waits(strict),
  ]).toEqual([false, true, false]);
});

test("Settings warns where force kill is easier than kill", async () => {
  const warning = async (rules) =>
    (await curfew.api("/workspaces", { name: "warned", rules })).workspace.rules["force-kill"].warning;
  const admin = (await curfew.api("/me")).actor.id;
  expect(await warning({})).toBeNull();
  expect(await warning({ "force-kill": { quorum: 0 } })).toContain("easier than kill");
  expect(await warning({ "force-kill": null, kill: { quorum: 1, approvers: [admin] } })).toContain(
    "easier than kill",
  );
  expect(await warning({ kill: { quorum: 0 } })).toBeNull();
});

test("an operator adopts into another workspace only if it is as strict", async () => {
  await curfew.api("/workspaces", { name: "easy", rules: { "force-kill": { quorum: 0 } } });
  await curfew.session("found", SLEEPER);
  const adopt = (workspace) => operator.api("/adoptions", { sessions: ["found"], workspace });
  expect((await adopt("easy")).error).toMatchObject({ code: "PERMISSION_DENIED" });
  expect((await adopt("as-strict")).agents).toMatchObject([{ workspace: "as-strict" }]);
});

test("an operator wakes a finished command only if they could have started it", async () => {
  const command = "sh -c 'sleep 1'";
  await saveTemplate("brief", { command });
  const requests = [
    { command, cwd: curfew.work },
    { template: "brief", env: { MINE: "x" } },
    { template: "brief" },
  ];
  const finished = await Promise.all(requests.map(async (fields) => (await spawn(curfew, fields)).agent));
  const crashed = await curfew.claude("crashed");
  await curfew.tell(crashed, "/exit");
  const verdicts = [];
  for (const one of [...finished, crashed]) {
    await exitOf(one);
    verdicts.push((await operator.ask("wake", [one])).error?.code ?? "allowed");
  }
  expect(verdicts).toEqual(["PERMISSION_DENIED", "PERMISSION_DENIED", "allowed", "allowed"]);
});
