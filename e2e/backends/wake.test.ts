import fs from "node:fs";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { withoutColour } from "@/lib/util/terminal-text";
import { Curfew } from "../support/curfew";
import { until } from "../support/processes";
import { addedTrees, say, setUpCli, startModel } from "./agent-clis";

const curfew = new Curfew({ grace: "10s" });
let modelUrl: string;

beforeAll(async () => {
  modelUrl = await startModel(curfew);
  await curfew.start();
});
afterAll(() => curfew.close());

afterEach(async ({ task }) => {
  for (const agent of (await curfew.api("/agents")).agents) {
    if (task.result.state === "fail") console.log(await screenOf(agent));
    await curfew.perform("force-kill", agent);
  }
});

const screenOf = async (agent) => withoutColour(await curfew.screen(agent));
const untilShown = (agent, text: RegExp) => expect.poll(() => screenOf(agent)).toMatch(text);

function project(cli: string) {
  const cwd = curfew.repository();
  fs.writeFileSync(`${cwd}/.git/info/exclude`, "ignored.txt\n");
  return { cwd, env: setUpCli(cli, curfew.directory(), modelUrl, cwd) };
}

async function succeed(agent, ...verbs: string[]) {
  for (const verb of verbs) {
    const { status, steps } = await curfew.perform(verb, agent);
    expect(status, JSON.stringify(steps)).toBe("succeeded");
  }
}

test("Claude Code keeps a work tree that git calls clean, and a lowered mode, through force kill and restart", async () => {
  const { cwd, env } = project("claude");
  const command = ["claude", "--worktree", "--permission-mode", "acceptEdits"];
  const agent = await curfew.spawn("lowered", command, { cwd, env });
  await say(curfew, agent, "one");
  const [tree] = addedTrees(curfew, cwd);
  fs.writeFileSync(`${tree}/ignored.txt`, "work");
  await untilShown(agent, /accept edits on/);
  await curfew.type(agent, "BTab");
  await untilShown(agent, /plan mode on/);

  await succeed(agent, "force-kill");
  const successor = (await curfew.cli("rescue", agent.id, "--restart")).agent;
  await say(curfew, successor, "two");
  await untilShown(successor, /plan mode on/);
  expect([addedTrees(curfew, cwd), (await curfew.agent(successor)).directory]).toEqual([[tree], tree]);
});

test("Claude Code's clean work tree outlives hibernate and kill, and it wakes without the rights that it gave up", async () => {
  const { cwd, env } = project("claude");
  const command = ["claude", "--worktree", "--permission-mode", "acceptEdits"];
  const agent = await curfew.spawn("careful", command, { cwd, env });
  await say(curfew, agent, "one");
  const [tree] = addedTrees(curfew, cwd);
  fs.writeFileSync(`${tree}/ignored.txt`, "work");
  const modeShown = async () => (await screenOf(agent)).match(/(\w+ mode|accept edits) on/)?.[1];
  for (let mode = await modeShown(); mode !== "manual mode"; mode = await modeShown()) {
    await curfew.type(agent, "BTab");
    await expect.poll(modeShown).not.toBe(mode);
  }

  await succeed(agent, "hibernate", "wake");
  await expect.poll(modeShown).toBe("manual mode");
  await succeed(agent, "kill");
  expect([addedTrees(curfew, cwd), fs.readFileSync(`${tree}/ignored.txt`, "utf8")]).toEqual([[tree], "work"]);
});

test("Claude Code started from another's shell writes its transcript, and wakes in a tree that it moved into", async () => {
  const { cwd, env } = project("claude");
  const markers = { CLAUDECODE: "1", CLAUDE_CODE_CHILD_SESSION: "1", CLAUDE_CODE_ENTRYPOINT: "cli" };
  const callerEnv = { ...curfew.env, ...env, ...markers };
  const agent = await curfew.spawn("child", ["claude", "--allowedTools=Bash"], { cwd, callerEnv });
  await curfew.api("/messages", { target: agent.id, text: "RUN:move" });
  await untilShown(agent, /MOCK-move/);
  const tree = `${cwd}/.trees/side`;
  await expect.poll(() => curfew.agent(agent)).toMatchObject({ directory: tree, launchDirectory: cwd });

  await succeed(agent, "hibernate", "wake");
  await curfew.api("/messages", { target: agent.id, text: "RUN:touch" });
  await untilShown(agent, /seen=move,touch/);
  expect(fs.existsSync(`${tree}/ran.txt`)).toBe(true);
});

test("Claude Code under `timeout`, typed at a prompt, is adopted and woken in its conversation", async () => {
  const { cwd, env } = project("claude");
  const variables = Object.entries(env).map(([key, value]) => `${key}=${value}`);
  await curfew.session("wrapped", ["env", ...variables, "bash", "--norc", "-i"], cwd);
  curfew.tmux("send-keys", "-t", "=wrapped:", "timeout 170 claude SAY:one", "Enter");
  await until(async () =>
    (await curfew.api("/adoptable")).sessions.some(({ harness }) => harness === "claude"),
  );
  const agent = await curfew.adopt("wrapped");
  expect(agent.command).toEqual(["timeout", "170", "claude", "SAY:one"]);
  await untilShown(agent, /MOCK-one/);
  await succeed(agent, "hibernate", "wake");
  await say(curfew, agent, "one", "two");
});

async function lowerCodex(agent, type: (key: string) => unknown) {
  await type("/permissions");
  await untilShown(agent, /› \/permissions/);
  await type("Enter");
  await untilShown(agent, /1\. Ask for approval/);
  await type("1");
  await untilShown(agent, /Permissions? .*Ask for approval/);
}

test("Codex wakes without the rights that it gave up, and is not called woken while it asks a question", async () => {
  const { cwd, env } = project("codex");
  const agent = await curfew.spawn("yolo", ["codex", "--yolo"], { cwd, env });
  await say(curfew, agent, "one");
  await lowerCodex(agent, (key) => curfew.type(agent, key));
  await succeed(agent, "hibernate");

  const config = `${env.HOME}/.codex/config.toml`;
  fs.writeFileSync(config, fs.readFileSync(config, "utf8").replace('trust_level = "trusted"', ""));
  const wake = await curfew.perform("wake", agent);
  expect(wake).toMatchObject({ status: "blocked" });
  expect(JSON.stringify(wake.steps)).toContain("It stopped at a question");
  await curfew.type(agent, "Enter");
  await curfew.untilOperation(wake, ({ status }) => status === "succeeded");

  await curfew.api("/messages", { target: agent.id, text: "RUN:touch" });
  await untilShown(agent, /Would you like to run/);
  expect(fs.existsSync(`${cwd}/ran.txt`)).toBe(false);
});

test("an adopted Codex, whose background server holds its conversation, wakes without the rights that it gave up", async () => {
  const { cwd, env } = project("codex");
  const variables = Object.entries(env).map(([key, value]) => `${key}=${value}`);
  await curfew.session("by-hand", ["env", ...variables, "codex", "--yolo"], cwd);
  await until(async () =>
    (await curfew.api("/adoptable")).sessions.some(({ harness }) => harness === "codex"),
  );
  const agent = await curfew.adopt("by-hand");
  await say(curfew, agent, "one");
  await lowerCodex(agent, (key) => curfew.tmux("send-keys", "-t", "=by-hand:", key));
  await succeed(agent, "hibernate", "wake");
  await curfew.api("/messages", { target: agent.id, text: "RUN:touch" });
  await untilShown(agent, /Would you like to run/);
  expect(fs.existsSync(`${cwd}/ran.txt`)).toBe(false);
});
