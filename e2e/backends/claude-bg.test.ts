import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, beforeEach, expect, test } from "vitest";
import { Curfew } from "../support/curfew";
import { isAlive, pidsIn, signal, until } from "../support/processes";
import { sh } from "../support/programs";
import { addedTrees, say, setUpCli, startModel } from "./agent-clis";

/** The daemon starts a session that died again after ten seconds. */
const PAST_RESPAWN_MS = 12_000;

let curfew: Curfew;
let modelUrl: string;

beforeEach(async () => {
  curfew = new Curfew({ grace: "3s" });
  modelUrl = await startModel(curfew);
  await curfew.start();
});
afterEach(() => curfew.close());

const read = (file: string) => (fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "");
const commandOf = (pid: number) => read(`/proc/${pid}/cmdline`).replaceAll("\0", " ").trim();
const sleepsIn = (directory: string) => pidsIn(directory).filter((pid) => /^sleep 17/.test(commandOf(pid)));
const offered = async () => (await curfew.api("/adoptable")).sessions;

/** A person's Claude Code, with a home that is not the server's. */
function user({ cwd = curfew.repository(), hasConfigFolder = false } = {}) {
  const home = curfew.directory();
  const env: Record<string, string> = { ...curfew.env, ...setUpCli("claude", home, modelUrl, cwd) };
  const config = path.join(home, hasConfigFolder ? "elsewhere" : ".claude");
  if (hasConfigFolder) {
    fs.renameSync(`${home}/.claude`, config);
    fs.renameSync(`${home}/.claude.json`, `${config}/.claude.json`);
    env.CLAUDE_CONFIG_DIR = config;
  }
  fs.writeFileSync(
    `${config}/settings.json`,
    JSON.stringify({ permissions: { defaultMode: "default", allow: ["Bash"] } }),
  );
  const claude = (...args) => execFileSync("claude", args, { cwd, env, encoding: "utf8", stdio: "pipe" });
  const running = () => JSON.parse(claude("agents", "--json")).filter(({ pid }) => pid);
  const stateOf = (id) => JSON.parse(read(`${config}/jobs/${id}/state.json`));
  const pidOf = (id) => running().find((session) => session.id === id)?.pid;
  const daemon = () => JSON.parse(read(`${config}/daemon.lock`)).pid;

  async function start(...args: string[]) {
    const [, id] = claude("--bg", ...args).match(/claude attach (\w+)/);
    await until(() => /MOCK-/.test(stateOf(id).detail), 90_000);
    return id;
  }
  async function adopt(...args: string[]) {
    const id = await start(...args);
    const found = await until(async () => (await offered()).find(({ place }) => place.includes(id)));
    const agent = await curfew.adopt(found.id);
    await curfew.untilActivity(agent, "idle");
    return { ...agent, job: id };
  }
  return { cwd, home, env, config, claude, running, stateOf, pidOf, daemon, start, adopt };
}

async function succeed(verb: string, agent, options = {}) {
  const operation = await curfew.perform(verb, agent, options);
  expect(operation.status, JSON.stringify(operation.steps)).toBe("succeeded");
  return operation;
}

const untilPhase = (agent, phase: string) =>
  until(async () => {
    const current = await curfew.agent(agent);
    return current.phase === phase && current;
  });

test("each session is offered once, by its name and directory, and no client of it is", async () => {
  const [one, other] = [user(), user({ hasConfigFolder: true })];
  const named = await one.start("-n", "fix auth", "SAY:a");
  const inTree = await other.start("-w", "side", "SAY:b");
  const variables = Object.entries(one.env).map(([name, value]) => `${name}=${value}`);
  await curfew.session("viewer", ["env", ...variables, "claude", "attach", named], one.cwd);
  await until(() => curfew.tmux("capture-pane", "-p", "-t", "=viewer:").includes("MOCK-a"));

  const { agents } = await curfew.api("/adoptions", { all: true });
  const [tree] = addedTrees(curfew, other.cwd);
  expect(agents.toSorted((a, b) => a.name.localeCompare(b.name))).toMatchObject([
    { name: "fix auth", backend: "claude-bg", harness: "claude", directory: one.cwd },
    { name: `side-${inTree}`, backend: "claude-bg", harness: "claude", directory: tree },
  ]);
  expect(await offered()).toMatchObject([{ name: "viewer", recognised: false }]);

  const agent = agents.find(({ directory }) => directory === tree);
  fs.writeFileSync(`${tree}/new.txt`, "new");
  expect((await curfew.api(`/agents/${agent.id}/work`)).work).toMatchObject({ fileCount: 1 });
  await curfew.untilPrinted(agent, "MOCK-b");
  const { attachCommand } = await curfew.api(`/agents/${agent.id}/screen`);
  await curfew.session("attached", attachCommand);
  await until(() => curfew.tmux("capture-pane", "-p", "-t", "=attached:").includes("MOCK-b"));

  // Whoever is attached must not bring it back.
  await succeed("force-kill", agent);
  await sleep(PAST_RESPAWN_MS);
  expect(other.running()).toEqual([]);
});

test("a session outside adopt.within is not offered, though its daemon has one inside", async () => {
  const outside = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "curfew-outside-")));
  const person = user();
  const settings = JSON.parse(read(`${person.home}/.claude.json`));
  settings.projects[outside] = { hasTrustDialogAccepted: true };
  fs.writeFileSync(`${person.home}/.claude.json`, JSON.stringify(settings));
  curfew.onClose(() => {
    for (const pid of pidsIn(outside)) signal(pid, "SIGKILL");
    fs.rmSync(outside, { recursive: true, force: true });
  });
  execFileSync("claude", ["--bg", "-n", "outside", "SAY:a"], {
    cwd: outside,
    env: person.env,
    stdio: "pipe",
  });
  await person.start("-n", "inside", "SAY:b");
  await until(() => person.running().length === 2);
  expect(await offered()).toMatchObject([{ name: "inside" }]);
});

test.each(["kill", "force-kill"])(
  "%s ends a session and what it detached, keeps its work tree, and spares the daemon and its other session",
  async (verb) => {
    const person = user();
    fs.writeFileSync(`${person.cwd}/.git/info/exclude`, ".claude\n*.log\n");
    const bystander = await person.start("RUN:bg");
    const theirs = [person.daemon(), person.pidOf(bystander), ...sleepsIn(person.cwd)];
    const agent = await person.adopt("-w", "side", "RUN:bg");
    const own = [person.pidOf(agent.job), ...sleepsIn(agent.directory)];
    expect([theirs.length, own.length]).toEqual([4, 3]);
    fs.writeFileSync(`${agent.directory}/ignored.log`, "kept");

    const { receipt } = await succeed(verb, agent);
    expect(receipt.processes.map(({ pid }) => pid)).toEqual(expect.arrayContaining(own));
    expect(receipt.spared).toMatchObject([{ pid: person.daemon() }]);
    expect(receipt.handoff?.source).toBe(verb === "kill" ? "reply" : undefined);
    expect(person.stateOf(agent.job).state).toBe("stopped");
    await sleep(PAST_RESPAWN_MS);
    expect(person.running().map(({ id }) => id)).toEqual([bystander]);
    expect(pidsIn(agent.directory)).toEqual([]);
    expect(theirs.filter(isAlive)).toEqual(theirs);
    expect(read(`${agent.directory}/ignored.log`)).toBe("kept");
    expect(addedTrees(curfew, person.cwd)).toEqual([agent.directory]);
  },
);

test("a session is told, hibernated and woken as the same session, in its work tree and with no more rights", async () => {
  const person = user({ hasConfigFolder: true });
  const agent = await person.adopt("-w", "side", "--permission-mode", "acceptEdits", "SAY:one");
  await say(curfew, agent, "one", "two");
  const { attachCommand } = await curfew.api(`/agents/${agent.id}/screen`);
  await curfew.session("attached", attachCommand);
  const footer = () => curfew.tmux("capture-pane", "-p", "-t", "=attached:");
  await until(() => footer().includes("accept edits on"));
  curfew.tmux("send-keys", "-t", "=attached:", "BTab");
  await until(() => footer().includes("plan mode on"));

  // The second time, it has been started by Curfew.
  for (const words of [["three"], ["three", "four"]]) {
    expect((await succeed("hibernate", agent, { handoff: "agent" })).receipt.handoff.source).toBe("reply");
    expect(person.running()).toEqual([]);
    await succeed("wake", agent);
    expect(person.running()).toMatchObject([{ id: agent.job, cwd: agent.directory }]);
    await say(curfew, agent, "one", "two", ...words);
    expect(await curfew.screen(agent)).toContain("plan mode on");
  }
  expect(await offered()).toEqual([]);
});

test("a pause holds a session and its tool still, while the daemon's other session answers", async () => {
  const person = user();
  const [agent, other] = [await person.adopt("SAY:one"), await person.adopt("SAY:other")];
  const pid = person.pidOf(agent.job);
  await curfew.api("/messages", { target: agent.id, text: "RUN:fg" });
  await curfew.untilActivity(agent, "working");
  const [tool] = await until(() => sleepsIn(person.cwd).length > 0 && sleepsIn(person.cwd));

  const { receipt } = await succeed("pause", agent);
  expect(receipt.processes.map(({ pid }) => pid)).toEqual(expect.arrayContaining([pid, tool]));
  expect((await curfew.api(`/agents/${agent.id}/screen`)).attachCommand).toBeNull();
  signal(tool, "SIGKILL");
  await say(curfew, other, "other", "more");
  expect(await curfew.screen(agent)).not.toContain("MOCK-fg");
  expect(await curfew.agent(agent)).toMatchObject({ phase: "paused", frozen: true });

  await succeed("unpause", agent);
  await curfew.untilPrinted(agent, "MOCK-fg");
  expect(person.pidOf(agent.job)).toBe(pid);
  await succeed("pause", agent);
  await succeed("kill", agent);
  expect(person.running().map(({ id }) => id)).toEqual([other.job]);
});

test("a session that the daemon starts again stays one agent, and a kill between two of its processes holds", async () => {
  const person = user();
  const agent = await person.adopt("RUN:bg");
  const first = person.pidOf(agent.job);
  signal(first, "SIGKILL");
  const second = await until(
    () => ![first, undefined].includes(person.pidOf(agent.job)) && person.pidOf(agent.job),
  );
  await say(curfew, agent, "bg", "again");
  expect(await offered()).toEqual([]);
  expect((await curfew.events(agent)).map(({ type }) => type)).not.toContain("agent.exited");

  signal(second, "SIGKILL");
  await until(() => person.stateOf(agent.job).state === "crashed");
  await succeed("force-kill", agent);
  await sleep(PAST_RESPAWN_MS);
  expect(person.running()).toEqual([]);
  expect(sleepsIn(person.cwd)).toEqual([]);
});

test("what a person does with Claude Code's own commands is on record", async () => {
  const person = user();
  const [stopped, ended, asleep] = [
    await person.adopt("RUN:bg"),
    await person.adopt("SAY:b"),
    await person.adopt("SAY:c"),
  ];
  person.claude("stop", stopped.job);
  expect(await untilPhase(stopped, "exited")).toMatchObject({
    exit: { code: null, signal: "SIGTERM" },
    survivors: 2,
  });
  await succeed("force-kill", stopped);
  expect(sleepsIn(person.cwd)).toEqual([]);

  await curfew.api("/messages", { target: ended.id, text: "/stop" });
  expect((await untilPhase(ended, "exited")).exit).toEqual({ code: 0, signal: null });

  await succeed("hibernate", asleep);
  person.claude("respawn", asleep.job);
  await untilPhase(asleep, "running");
  expect((await curfew.events(asleep)).at(-1).summary).toContain("Something outside Curfew woke it");
  await succeed("force-kill", asleep);
  expect(person.running()).toEqual([]);
});

test("after everything was killed, as in a reboot, sessions are interrupted and wake in their conversations", async () => {
  const person = user();
  const agents = [await person.adopt("SAY:one"), await person.adopt("-w", "side", "SAY:one")];
  const [asleep, byHand, stopped] = [
    await person.adopt("SAY:one"),
    await person.adopt("SAY:one"),
    await person.adopt("SAY:one"),
  ];
  await succeed("hibernate", asleep);
  await curfew.stop("SIGKILL");
  person.claude("stop", stopped.job);
  const all = pidsIn(curfew.work);
  for (const name of ["SIGSTOP", "SIGKILL"] as const) for (const pid of all) signal(pid, name);
  await until(() => !all.some(isAlive));

  await curfew.start();
  for (const agent of [...agents, byHand])
    expect(await untilPhase(agent, "exited")).toMatchObject({
      exit: { code: null, signal: null },
      interrupted: true,
    });
  expect((await untilPhase(stopped, "exited")).interrupted).toBe(false);
  await Promise.all([...agents, asleep].map((agent) => succeed("wake", agent)));
  await until(() => !all.some((pid) => fs.existsSync(`/proc/${pid}`)));
  person.claude("stop", byHand.job);
  person.claude("respawn", byHand.job);
  expect((await untilPhase(byHand, "running")).interrupted).toBe(false);

  const back = [...agents, asleep, byHand];
  for (const agent of back) await say(curfew, agent, "one", "two");
  const places = person.running().map(({ id, cwd }) => [id, cwd]);
  expect(places.sort()).toEqual(back.map(({ job, directory }) => [job, directory]).sort());
  // A wake started this daemon, which must not pass an agent's token to the other sessions.
  const environment = read(`/proc/${person.daemon()}/environ`);
  expect(environment).toContain(`HOME=${person.home}`);
  expect(environment).not.toContain("CURFEW_");
});

test("with adopt.auto a session joins under its name, follows /rename, and runs on when it is taken off the fleet", async () => {
  await curfew.stop();
  const file = `${curfew.home}/config.yaml`;
  fs.writeFileSync(file, read(file).replace("adopt:\n", "adopt:\n  auto: true\n"));
  await curfew.start();
  const fleet = async () => (await curfew.api("/agents")).agents;
  const person = user();
  const id = await person.start("-n", "billing", "SAY:one");
  const [agent] = await until(async () => (await fleet()).length > 0 && fleet());
  expect(agent).toMatchObject({ name: "billing", backend: "claude-bg" });
  await curfew.api("/messages", { target: agent.id, text: "/rename invoices" });
  await until(async () => (await curfew.agent(agent)).name === "invoices");

  expect((await curfew.cli("dismiss", agent.id, "--yes")).status).toBe(0);
  expect(await until(async () => (await offered())[0])).toMatchObject({ name: "invoices", mayJoin: false });
  expect(person.running()).toMatchObject([{ id }]);
});

test("a session whose daemon has died is stopped, and the next daemon does not start it", async () => {
  const person = user();
  const agent = await person.adopt("SAY:one");
  const pid = person.pidOf(agent.job);
  signal(person.daemon(), "SIGKILL");
  await succeed("kill", agent);
  expect(isAlive(pid)).toBe(false);
  const next = await person.start("SAY:next");
  await sleep(PAST_RESPAWN_MS);
  expect(person.running().map(({ id }) => id)).toEqual([next]);
});

test("a session that `claude rm` removed wakes in its conversation, and --fresh starts a new one", async () => {
  const person = user();
  const agent = await person.adopt("-n", "docs", "SAY:one");
  await succeed("hibernate", agent);
  person.claude("rm", agent.job);
  await succeed("wake", agent);
  await say(curfew, agent, "one", "two");

  await succeed("hibernate", agent, { handoff: "agent" });
  await succeed("wake", agent, { fresh: true });
  await curfew.untilPrinted(agent, "HANDOFF");
  await curfew.untilActivity(agent, "idle");
  const [{ id }] = person.running();
  expect(id).not.toBe(agent.job);
  expect(await offered()).toEqual([]);
  await succeed("hibernate", agent);
  await curfew.stop();
  await curfew.start();
  await succeed("wake", agent);
  expect(person.running()).toMatchObject([{ id, name: "docs" }]);
});

test("a session that another session started is its child, and one that another agent started says so", async () => {
  const person = user();
  const parent = await person.start("-n", "lead", "RUN:delegate");
  await until(async () => (await offered()).length === 2);
  const { agents } = await curfew.api("/adoptions", { sessions: ["lead"] });
  expect(agents).toMatchObject([{ name: "lead" }, { name: "helper", parentId: agents[0].id }]);
  await succeed("force-kill", agents[0]);
  await until(() => person.running().length === 0);
  expect(person.stateOf(parent).state).toBe("stopped");

  await curfew.spawn("in-tmux", ["claude", "RUN:delegate"], {
    cwd: person.cwd,
    env: { ...person.env, CURFEW_HOME: undefined },
  });
  expect(await until(async () => (await offered())[0], 90_000)).toMatchObject({
    name: "helper",
    place: expect.stringContaining("started by another agent"),
    mayJoin: false,
  });
});

test("killing the agent that happened to start the daemon spares what a session detached", async () => {
  const person = user();
  const starter = await curfew.spawn("starter", sh("claude --bg SAY:theirs && echo ready; exec sleep 180"), {
    cwd: person.cwd,
    env: { ...person.env, CURFEW_HOME: undefined },
  });
  await curfew.untilPrinted(starter, "ready");
  const id = await person.start("-n", "mine", "RUN:bg");
  const detached = sleepsIn(person.cwd);
  expect(detached).toHaveLength(2);

  await succeed("force-kill", starter);
  expect(detached.filter(isAlive)).toEqual(detached);
  await succeed("force-kill", await curfew.adopt("mine"));
  expect(detached.filter(isAlive)).toEqual([]);
  expect(person.running().map((session) => session.id)).toEqual([expect.not.stringMatching(id)]);
});
