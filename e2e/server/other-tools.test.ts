import fs from "node:fs";
import { afterEach, expect, test } from "vitest";
import { Curfew } from "../support/curfew";
import { startHerdr } from "../support/herdr";
import { startInProcess } from "../support/in-process";
import { startMaestro } from "../support/maestro";
import { installOverdeck } from "../support/overdeck";
import { pidsIn, until } from "../support/processes";
import { SLEEPER } from "../support/programs";

// Both tools are stand-ins here, made from what their source does.

let curfew: Curfew;
afterEach(() => curfew.close());

const sleepsIn = (directory: string) =>
  pidsIn(directory).filter((pid) => fs.readFileSync(`/proc/${pid}/comm`, "utf8") === "sleep\n").length;

const offered = async () =>
  Object.fromEntries((await curfew.api("/adoptable")).sessions.map((session) => [session.name, session]));

test("Overdeck's agents come with their records, Stop all spares its conversations and server, and its watchdog restarts nothing", async () => {
  curfew = new Curfew();
  const deck = installOverdeck(curfew);
  const directory = await deck.start("agent-pan-1");
  deck.watch("agent-pan-1");
  const spared = [await deck.start("conv-42"), await deck.start("overdeck")];
  const herdr = await startHerdr(curfew, "overdeck");
  const pane = await herdr.pane("sleep 180");
  await herdr.ask("pane.report_metadata", {
    pane_id: pane.pane_id,
    source: "overdeck",
    tokens: { agentId: "agent-pan-1-review", issue: "PAN-1" },
  });
  deck.record("agent-pan-1-review", pane.directory);
  await startInProcess(curfew);

  expect(await offered()).toMatchObject({
    "agent-pan-1": {
      issue: "PAN-1",
      directory,
      conversationId: "session-of-agent-pan-1",
      tool: { title: "Overdeck" },
    },
    "agent-pan-1-review": { backend: "herdr", issue: "PAN-1" },
    overdeck: { recognised: false },
  });
  await curfew.cli("adopt", "--all", "overdeck");
  const { status, operations } = await curfew.cli("stop-all", "--force", "--yes", "--reason", "test");
  expect([status, operations.map(({ receipt }) => receipt.told)]).toEqual([0, ["Overdeck", "Overdeck"]]);
  expect([directory, pane.directory, ...spared].map(sleepsIn)).toEqual([0, 0, 2, 2]);
  expect(operations[0].receipt.processes).toHaveLength(2);
  expect([deck.calls(), deck.hasRestarted()]).toEqual([
    ["pause agent-pan-1-review", "pause agent-pan-1"],
    false,
  ]);
});

test("if Overdeck cannot be told, the agent is still ended, the kill fails with what to run, and a second kill spares its successor", async () => {
  curfew = new Curfew();
  const deck = installOverdeck(curfew);
  const directory = await deck.start("agent-pan-1");
  await startInProcess(curfew);
  const agent = await curfew.adopt("agent-pan-1");
  fs.writeFileSync(`${deck.home}/broken`, "");
  const { status, summary } = await curfew.perform("force-kill", agent);
  expect([status, summary, pidsIn(directory)]).toEqual([
    "failed",
    expect.stringContaining("pan pause agent-pan-1"),
    [],
  ]);
  fs.rmSync(`${deck.home}/broken`);
  const successor = await deck.start("agent-pan-1");
  const again = await curfew.perform("kill", agent);
  expect([again.status, again.receipt.told, pidsIn(successor).length]).toEqual(["succeeded", undefined, 2]);
});

test("a stop under Overdeck has its grace period, and its preview and receipt name the reviewers that go with it", async () => {
  curfew = new Curfew({ grace: "30s" });
  const deck = installOverdeck(curfew);
  const directory = await deck.start(
    "agent-pan-1",
    "trap 'sleep 1; touch cleaned; exit' TERM; sleep 180 & wait",
  );
  deck.watch("agent-pan-1");
  const others = [];
  for (const id of ["agent-pan-1-review-security", "agent-pan-1-test", "agent-pan-10-review"])
    others.push(await deck.start(id));
  await startInProcess(curfew);
  const agent = await curfew.adopt("agent-pan-1");
  const named = "agent-pan-1-review-security, agent-pan-1-test.";
  const { impact } = await curfew.cli("hibernate", "agent-pan-1", "--dry-run");
  expect(impact.agents[0].sideEffect).toContain(`: ${named}`);
  const { status, receipt } = await curfew.perform("hibernate", agent);
  expect([status, fs.existsSync(`${directory}/cleaned`), deck.hasRestarted()]).toEqual([
    "succeeded",
    true,
    false,
  ]);
  expect(receipt.warnings).toContainEqual(expect.stringContaining(named));
  expect(others.map(sleepsIn)).toEqual([1, 1, 2]);
});

test("an owner needs approval to stop an agent through a tool that also manages someone else's", async () => {
  curfew = new Curfew();
  const deck = installOverdeck(curfew);
  for (const id of ["agent-pan-1", "agent-pan-1-test"]) await deck.start(id);
  await startInProcess(curfew);
  const omar = await curfew.person("omar", "operator");
  await curfew.api("/standing-approvals/own-agents", { enabled: true });
  await omar.api("/adoptions", { sessions: ["agent-pan-1"] });
  const approval = async () => (await omar.api("/impact?verb=kill&target=agent-pan-1")).impact.approval.kind;
  expect(await approval()).toBe("standing");
  await curfew.adopt("agent-pan-1-test");
  expect(await approval()).toBeNull();
});

test.each([
  ["0.41.1", ["pause", "unpause", "pause"]],
  ["0.50.0", ["pause", "pause"]],
])(
  "an agent wakes where Overdeck %s sees it, on tmux and in Herdr, and never beside a copy",
  async (version, commands) => {
    curfew = new Curfew();
    const deck = installOverdeck(curfew, version);
    const script = "sleep 180 & wait";
    const directory = await deck.start("agent-pan-1", script);
    await startHerdr(curfew);
    const herdr = await startHerdr(curfew, "overdeck");
    const tokens = { agentId: "agent-pan-2", issue: "PAN-2" };
    async function inHerdr() {
      const pane = await herdr.pane("sleep 180");
      await herdr.ask("pane.report_metadata", { pane_id: pane.pane_id, source: "overdeck", tokens });
      deck.record("agent-pan-2", pane.directory);
      return pane;
    }
    const pane = await inHerdr();
    await startInProcess(curfew);
    const agents = [await curfew.adopt("agent-pan-1"), await curfew.adopt("agent-pan-2")];
    const performAll = (verb: string) => Promise.all(agents.map((agent) => curfew.perform(verb, agent)));
    await performAll("hibernate");

    await deck.start("agent-pan-1", script);
    const copy = await inHerdr();
    const refused = { status: "failed", summary: expect.stringContaining("second copy") };
    expect(await performAll("wake")).toMatchObject([refused, refused]);
    expect([directory, pane.directory].map(sleepsIn)).toEqual([0, 0]);
    curfew.tmux("-L", "overdeck", "kill-session", "-t", "=agent-pan-1");
    await herdr.ask("pane.close", { pane_id: copy.pane_id });

    expect(await performAll("wake")).toMatchObject([{ status: "succeeded" }, { status: "succeeded" }]);
    const reviewer = await deck.start("agent-pan-1-review-security", script);
    deck.patrol();
    expect([directory, pane.directory, reviewer].map(sleepsIn)).toEqual([1, 1, 1]);
    expect((await herdr.ask("pane.list")).panes.at(-1)).toMatchObject({
      tokens,
      label: expect.stringMatching(/^run_/),
    });
    expect(Object.keys(await offered())).toEqual(["agent-pan-1-review-security"]);
    await performAll("force-kill");
    expect(deck.calls().filter((call) => call.endsWith("pan-1"))).toEqual(
      commands.map((one) => `${one} agent-pan-1`),
    );
  },
);

test("an agent of AI Maestro joins its Team's workspace, and wakes in its session, so that no second copy starts", async () => {
  const maestro = await startMaestro();
  curfew = new Curfew({ config: maestro.config });
  await curfew.session("other", SLEEPER);
  const directory = curfew.directory();
  maestro.save(curfew, "agents/registry", [
    { id: "uuid-1", name: "job", team: "Old", workingDirectory: directory },
  ]);
  const teams = [
    { name: "Others", agentIds: ["uuid-2"], type: "closed" },
    { name: "Everyone", agentIds: ["uuid-1", "uuid-2"] },
    { name: "Backend Squad", agentIds: ["uuid-1"], type: "closed" },
  ];
  maestro.save(curfew, "teams/teams", { version: 1, teams });
  maestro.wake(curfew, "job", directory);
  await until(() => sleepsIn(directory) === 1);
  await startInProcess(curfew);
  const agent = await curfew.adopt("job");
  expect(agent.workspace).toBe("Backend Squad");

  // Once beside the shell that it ran in, and once with its session gone.
  for (const hasShell of [true, false]) {
    await curfew.perform("hibernate", agent);
    if (!curfew.tmux("ls", "-F", "#S").includes("job"))
      curfew.tmux("new-session", "-d", "-s", "job", "bash", "--norc", "-i");
    if (!hasShell) curfew.tmux("kill-session", "-t", "=job");
    expect((await curfew.perform("wake", agent)).status).toBe("succeeded");
    maestro.wake(curfew, "job", directory);
    const [sleeper] = (await curfew.api(`/agents/${agent.id}/processes`)).processes;
    const typedInto = ["=job:0.0", "=job:"].map((target) =>
      Number(curfew.tmux("display", "-p", "-t", target, "#{pane_pid}")),
    );
    expect([sleepsIn(directory), typedInto]).toEqual([1, [sleeper.parentPid, sleeper.parentPid]]);
  }
  expect(maestro.calls.map((call) => call.split(" ")[0])).toEqual(["DELETE", "POST", "DELETE", "POST"]);
});

test("killing AI Maestro's job1 calls only the route that runs no tmux command, and half a registry is never read as empty", async () => {
  const maestro = await startMaestro();
  curfew = new Curfew({ config: maestro.config });
  const [first, tenth] = [await curfew.session("job1", SLEEPER), await curfew.session("job10", SLEEPER)];
  await curfew.session("job1__call", SLEEPER);
  const registry = JSON.stringify([
    { id: "old", name: "job1", deletedAt: "2026-01-01T00:00:00Z" },
    {
      id: "uuid-1",
      name: "job1",
      team: "Backend",
      workingDirectory: first,
      claudeSessionId: "talk-1",
      program: "claude code",
    },
    { id: "uuid-10", name: "job10", workingDirectory: tenth },
  ]);
  maestro.save(curfew, "agents/registry", registry.slice(0, 90));
  await startInProcess(curfew);
  await expect(curfew.adopt("job1")).rejects.toThrow("half written");

  maestro.save(curfew, "agents/registry", registry);
  expect((await offered()).job1__call.protected).toBe(true);
  maestro.save(curfew, "agents/registry", "");
  const agent = await curfew.adopt("job1");
  expect(agent).toMatchObject({
    workspace: "Backend",
    directory: first,
    conversationId: "talk-1",
    tool: "AI Maestro",
  });
  expect((await curfew.perform("force-kill", agent)).receipt.told).toBe("AI Maestro");
  expect([maestro.calls, pidsIn(first).length, pidsIn(tenth).length]).toEqual([
    ["DELETE /api/agents/uuid-1/session"],
    0,
    1,
  ]);
});
