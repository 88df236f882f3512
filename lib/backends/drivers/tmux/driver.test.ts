import fs from "node:fs";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { DriverBench } from "@/e2e/support/drivers";
import { isAlive, pidsIn, signal, until, untilCounting } from "@/e2e/support/processes";
import { COUNTER, SLEEPER, sh } from "@/e2e/support/programs";

let bench: DriverBench;
beforeEach(() => {
  bench = new DriverBench("tmux", { CURFEW_CONTAINMENT: "portable" });
});
afterEach(() => bench.close());

const names = async (known = []) => (await bench.driver.discover(known)).map(({ name }) => name).sort();

test("finds sessions on every socket of the user's, but not its own agents or those already adopted", async () => {
  await bench.launch(SLEEPER);
  await bench.session("one", SLEEPER);
  bench.tmux("-L", "other", "new-session", "-d", "-s", "два", ...SLEEPER);
  expect(await names()).toEqual(["one", "два"]);
  expect(await names([await bench.adopt("one")])).toEqual(["два"]);
});

test("ending an adopted pane leaves the session's other panes alone", async () => {
  const directory = await bench.session("shared", SLEEPER);
  const neighbour = bench.directory();
  bench.tmux("split-window", "-t", "=shared:", "-c", neighbour, ...SLEEPER);
  await until(() => pidsIn(neighbour).length === 1);
  expect(await names()).toEqual(["shared", "shared:0.1"]);
  const run = await bench.adopt("shared");
  await bench.stop(run);
  await bench.driver.release(run);
  expect(pidsIn(directory)).toEqual([]);
  expect(bench.tmux("list-panes", "-a", "-F", "#{pane_pid}")).toBe(String(pidsIn(neighbour)[0]));
});

test("a stranger that a restarted server gave the old session and pane ids is untouched", async () => {
  await bench.session("job", SLEEPER);
  const run = await bench.adopt("job");
  bench.tmux("kill-server");
  await until(() => !isAlive(run.handle.claim.host.pid));
  const stranger = await bench.session("job", sh("echo secret; exec sleep 180"));
  expect(bench.tmux("list-panes", "-a", "-F", "#{pane_id}")).toBe(run.handle.paneId);

  expect((await bench.observe(run)).state).toBe("gone");
  expect(await bench.driver.readScreen(run, 10)).toBeNull();
  await expect(bench.driver.terminal.pressKey(run, "Enter")).rejects.toThrow("closed");
  expect((await bench.stop(run, null)).signals.size).toBe(0);
  await bench.driver.release(run);
  expect(pidsIn(stranger)).toHaveLength(1);
});

test("a server that does not answer gives unknown, never gone", async () => {
  const run = await bench.launch(SLEEPER);
  const server = run.handle.claim.host.pid;
  signal(server, "SIGSTOP");
  const observation = await bench.observe(run).finally(() => signal(server, "SIGCONT"));
  expect(observation).toEqual({ state: "unknown", cause: expect.stringContaining("did not answer") });
  expect((await bench.observe(run)).state).toBe("alive");
});

test("a tmux that is slow to answer fails no launch", async () => {
  const isSlow = bench.intercept("tmux", `case "$*" in *list-panes*) sleep 3.5;; esac`);
  vi.stubEnv("PATH", bench.env.PATH);
  fs.writeFileSync(isSlow, "");
  const run = await bench.launch(SLEEPER).finally(() => fs.rmSync(isSlow));
  expect((await bench.observe(run)).state).toBe("alive");
});

test("adoption records the foreground command of a shell, with its environment and directory", async () => {
  const directory = await bench.shellSession("typed", "mkdir sub; cd sub; FLAVOUR=mint sleep 180");
  await until(async () => (await bench.driver.discover([]))[0].command[0] === "sleep");
  const { launch } = await bench.adopt("typed");
  expect(launch).toMatchObject({
    command: SLEEPER,
    directory: `${directory}/sub`,
    env: { FLAVOUR: "mint" },
  });
});

test("a pipeline cannot be started again, and adoption says so", async () => {
  const directory = await bench.shellSession("piped", "sleep 180 | cat");
  await until(() => pidsIn(directory).length === 3);
  expect((await bench.adopt("piped")).obstacle).toMatch(/pipeline/);
});

test("when its command ends, an adopted shell is the user's again", async () => {
  const directory = await bench.shellSession("mine", "sleep 180");
  const run = await bench.adopt("mine");
  expect((await bench.observe(run)).state).toBe("alive");
  signal(run.handle.claim.main.pid, "SIGTERM");
  await until(async () => (await bench.observe(run)).state === "gone");
  await expect(bench.driver.terminal.stageText(run, "one", "touch pwned")).rejects.toThrow("shell prompt");
  await bench.driver.release(run);

  bench.tmux("send-keys", "-t", "=mine:", "sleep 170", "Enter");
  await until(() => pidsIn(directory).length === 2);
  await bench.stop({ ...run, handle: null }, null);
  expect(pidsIn(directory)).toHaveLength(2);
});

test("a freeze that tmux undoes is foretold, noticed, and not left half done", async () => {
  const directory = await bench.session("bare", COUNTER);
  const run = await bench.adopt("bare");
  expect(bench.driver.freezer.obstacle(run)).toMatch(/resumes/);
  expect((await bench.driver.freezer.freeze(run)).escaped).not.toEqual([]);
  await untilCounting(directory);
});

test("an agent cannot reach Curfew's tmux server, and its variables reach no other agent or command line", async () => {
  const dump = sh("env >env.new; mv env.new env; exec sleep 180");
  const first = await bench.launch(dump, { SECRET: "hunter2", TMUX: "/caller,1,0" });
  const second = await bench.launch(dump);
  const envOf = (run) =>
    until(() => fs.existsSync(`${run.directory}/env`) && fs.readFileSync(`${run.directory}/env`, "utf8"));
  expect(await envOf(first)).not.toMatch(/^TMUX(_PANE)?=/m);
  expect(await envOf(second)).not.toContain("hunter2");
  for (const { pid } of [first.handle.claim.host, first.handle.claim.leader]) {
    expect(fs.readFileSync(`/proc/${pid}/cmdline`, "utf8")).not.toContain("hunter2");
  }
});

test("a tmux server that an agent started is spared once it holds another agent", async () => {
  const hosted = bench.directory();
  const starter = await bench.launch(
    sh(`tmux -f /dev/null new-session -d -s guest -c ${hosted} sleep 180; exec sleep 180`),
  );
  await until(() => pidsIn(hosted).length === 1);
  const guest = await bench.adopt("guest");
  await bench.observe(guest);
  const { spared, survivors } = await bench.stop(starter, null);
  expect(spared.map(({ pid }) => pid)).toEqual([guest.handle.claim.host.pid]);
  expect(survivors).toEqual([]);
  expect((await bench.observe(guest)).state).toBe("alive");
});

test("the user's default server is spared once they use it, even if an agent happened to start it", async () => {
  const starter = await bench.launch(
    sh("tmux -f /dev/null new-session -d sleep 180; echo ready; exec sleep 180"),
  );
  await until(async () => (await bench.driver.readScreen(starter, 5))?.includes("ready"));
  const mine = await bench.session("mine", SLEEPER);
  const { spared } = await bench.stop(starter, null);
  expect(spared.map(({ name }) => name)).toContain("tmux: server");
  expect([pidsIn(mine).length, pidsIn(starter.directory)]).toEqual([1, [spared[0].pid]]);
});

test("a tmux server that only the agent uses ends with it", async () => {
  const run = await bench.launch(
    sh("tmux -f /dev/null new-session -d sleep 180; echo ready; exec sleep 180"),
  );
  await until(async () => (await bench.driver.readScreen(run, 5))?.includes("ready"));
  await bench.stop(run, null);
  expect(pidsIn(run.directory)).toEqual([]);
});

test("the next command in an adopted shell is not the agent, even if nothing saw the prompt in between", async () => {
  const directory = await bench.shellSession("next", "cat; sleep 180");
  const run = await bench.adopt("next");
  bench.tmux("send-keys", "-t", "=next:", "C-d");
  await until(() => !isAlive(run.handle.claim.main.pid) && pidsIn(directory).length === 2);
  expect((await bench.observe(run)).state).toBe("gone");
  expect((await bench.stop(run, null)).signals.size).toBe(0);
  expect(pidsIn(directory)).toHaveLength(2);
});

test("a loop typed at the prompt is one agent, until the prompt is back", async () => {
  await bench.shellSession("ticking", "for i in $(seq 600); do sleep 0.3; done");
  await until(async () => (await bench.driver.discover([]))[0].command[0] === "sleep");
  const run = await bench.adopt("ticking");
  await until(async () => (await bench.observe(run)) && !isAlive(run.handle.claim.main.pid));
  expect((await bench.observe(run)).state).toBe("alive");
  await until(async () => {
    bench.tmux("send-keys", "-t", "=ticking:", "C-c");
    return (await bench.observe(run)).state === "gone";
  });
});

test("adoption records where a program was launched, not where it has moved to", async () => {
  const directory = await bench.shellSession(
    "moved",
    `${process.execPath} -e 'fs.mkdirSync("sub"); process.chdir("sub"); setTimeout(() => {}, 120000)'`,
  );
  await until(() => pidsIn(`${directory}/sub`).length === 1);
  expect((await bench.adopt("moved")).launch.directory).toBe(directory);
});

test.each([
  ["Curfew's own server", () => bench.launch(sh("echo hello; exec sleep 180"))],
  [
    "the user's",
    async () => (await bench.session("theirs", sh("echo hello; exec sleep 180"))) && bench.adopt("theirs"),
  ],
])("the socket of %s is made again after its folder was deleted", async (_, start) => {
  const run = await start();
  fs.rmSync(`${bench.root}/tmux-${process.getuid()}`, { recursive: true });
  bench.restart();
  expect((await bench.observe(run)).state).toBe("alive");
  await until(async () => (await bench.driver.readScreen(run, 50))?.includes("hello"));
});

test("an agent that comes back in another process is not judged by what became of its last one", async () => {
  await bench.shellSession("before", "sleep 180");
  await bench.shellSession("after", "sleep 181");
  const [first, second] = [await bench.adopt("before"), await bench.adopt("after")];
  await bench.driver.release(second);
  signal(first.handle.claim.main.pid, "SIGKILL");
  await until(async () => (await bench.observe(first)).state === "gone");
  expect(await bench.observe({ ...second, agentId: first.agentId })).toMatchObject({
    state: "alive",
    processCount: 1,
  });
});
