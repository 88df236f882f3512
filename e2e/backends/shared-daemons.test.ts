import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { Curfew } from "../support/curfew";
import { isAlive, pidsIn, until } from "../support/processes";
import { sh } from "../support/programs";
import { startHost } from "../support/ssh";
import { setUpCli, startModel } from "./agent-clis";

const curfew = new Curfew();
let modelUrl: string;

beforeAll(async () => {
  modelUrl = await startModel(curfew);
  await curfew.start();
});
afterAll(() => curfew.close());

async function sparedBy(verb, agent) {
  const { status, steps, receipt } = await curfew.perform(verb, agent);
  expect(status, JSON.stringify(steps)).toBe("succeeded");
  return receipt.spared;
}

test("Claude Code's daemon, which an agent happened to start, keeps the user's session and is not offered", async () => {
  const cwd = curfew.repository();
  const env = setUpCli("claude", curfew.directory(), modelUrl, cwd);
  const agent = await curfew.spawn("starter", sh("claude --bg SAY:theirs && echo ready; exec sleep 180"), {
    cwd,
    env,
  });
  await curfew.untilPrinted(agent, "ready");
  const claude = (...args) =>
    execFileSync("claude", args, { cwd, env: { ...curfew.env, ...env }, encoding: "utf8" });
  claude("--bg", "SAY:mine");
  const sessions = await until(() => {
    const pids = JSON.parse(claude("agents", "--json")).flatMap(({ pid }) => pid ?? []);
    return pids.length === 2 && pids;
  }, 90_000);

  for (const verb of ["pause", "force-kill"])
    expect(await sparedBy(verb, agent)).toContainEqual(
      expect.objectContaining({ reason: expect.stringContaining("background server") }),
    );
  expect(sessions.map(isAlive)).toEqual([true, true]);
  expect((await curfew.cli("adopt")).sessions).toMatchObject([
    { backend: "claude-bg" },
    { backend: "claude-bg" },
  ]);
});

test("the user's ssh session goes on over a connection that an agent happened to open", async () => {
  const host = await startHost();
  onTestFinished(() => host.down());
  const sharing = ["ControlMaster=auto", `ControlPath=${curfew.root}/shared`, "ControlPersist=120"];
  const ssh = ["-F", host.config, ...sharing.flatMap((option) => ["-o", option]), "testbed"];
  const agent = await curfew.spawn("pusher", sh(`ssh ${ssh.join(" ")} true; echo ready; exec sleep 180`));
  await curfew.untilPrinted(agent, "ready");
  const user = spawn("ssh", [...ssh, "cat"], { cwd: curfew.root, env: curfew.env, timeout: 120_000 });
  const answers = async () => user.stdin.write("hello") && String((await once(user.stdout, "data"))[0]);
  await answers();

  for (const verb of ["pause", "force-kill"]) {
    expect(await sparedBy(verb, agent)).toMatchObject([{ name: "ssh" }]);
    expect(await answers()).toBe("hello");
  }
  user.stdin.end();
});

test("a loop of the real `claude -p` at a prompt is one agent through its rounds, and a kill ends it", async () => {
  const cwd = curfew.repository();
  const env = setUpCli("claude", curfew.directory(), modelUrl, cwd);
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  await curfew.session("loop", ["env", ...variables, "bash", "--norc", "-i"], cwd);
  const type = (line) => curfew.tmux("send-keys", "-t", "=loop:", line, "Enter");
  const rounds = () =>
    curfew.tmux("capture-pane", "-p", "-S", "-", "-t", "=loop:").split("MOCK-round").length - 1;
  type("for i in $(seq 60); do claude -p SAY:round; done");
  await until(() => rounds() > 0, 90_000);
  const agent = await until(async () => (await curfew.api("/adoptions", { sessions: ["loop"] })).agents?.[0]);
  const before = rounds();
  await until(() => rounds() > before + 1, 90_000);
  expect(await curfew.agent(agent)).toMatchObject({ phase: "running", harness: "claude" });

  expect(await sparedBy("kill", agent)).toMatchObject([{ name: "bash" }]);
  type(`touch ${curfew.root}/back`);
  await until(() => fs.existsSync(`${curfew.root}/back`) && pidsIn(cwd).length === 1);
});

test("a turn that a hand-started Codex runs in its daemon ends with a pause or a force kill, with or without the server", {
  timeout: 400_000,
}, async () => {
  const requests = [];
  const url = await startModel(curfew, "0", (request) => requests.push(request));
  const [cwd, home] = [curfew.repository(), curfew.directory()];
  const variables = Object.entries(setUpCli("codex", home, url, cwd)).map((pair) => pair.join("="));
  const config = `${home}/.codex/config.toml`;
  // Options on its command line would make it do without its daemon.
  const rights = 'approval_policy = "never"\nsandbox_mode = "danger-full-access"\n';
  fs.writeFileSync(config, rights + fs.readFileSync(config, "utf8"));
  async function untilWorking() {
    const before = requests.length;
    await until(() => requests.length > before + 2, 120_000);
  }
  async function start(name: string) {
    await curfew.session(name, ["env", ...variables, "codex", "WORK:on"], cwd);
    await untilWorking();
    return until(async () => (await curfew.api("/adoptions", { sessions: [name] })).agents?.[0]);
  }
  async function expectQuiet() {
    await sleep(2000);
    const before = requests.length;
    await sleep(5000);
    expect(requests.length).toBe(before);
  }

  const first = await start("first");
  const { receipt, status } = await curfew.perform("pause", first);
  expect([status, receipt.usedSharedServer, receipt.wasMidTurn]).toEqual(["succeeded", true, true]);
  await expectQuiet();
  await curfew.perform("unpause", first);
  await untilWorking();
  expect((await curfew.perform("force-kill", first)).summary).toContain("Nothing of its own is left running");
  await expectQuiet();

  const second = await start("second");
  await until(() => fs.readFileSync(`${curfew.home}/roster.json`, "utf8").includes(second.id));
  await curfew.stop();
  expect((await curfew.run(["kill", "second", "--force", "--offline", "--yes"])).stdout).toContain(
    "turn was ended",
  );
  await expectQuiet();
  await curfew.start();
});
