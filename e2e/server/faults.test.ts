import fs from "node:fs";
import { afterEach, expect, test } from "vitest";
import { Curfew, isInGrace } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { isAlive, pidsIn, signal, until, untilCounting } from "../support/processes";
import { COUNTER, SLEEPER, STUBBORN, sh } from "../support/programs";

let curfew: Curfew;
afterEach(() => curfew.close());

test("after SIGKILL in the middle of a kill, it finishes, is logged once, and other agents never noticed", async () => {
  curfew = await new Curfew({ grace: "4s" }).start();
  const adoptedDirectory = await curfew.session("adopted", COUNTER);
  const others = [
    await curfew.spawn("on-tmux", COUNTER),
    await curfew.spawn("on-process", COUNTER, { backend: "process" }),
    await curfew.adopt("adopted"),
  ];
  const mainPids = others.map(({ directory }) => pidsIn(directory)[0]);
  const victim = await curfew.spawn("victim", STUBBORN);
  await curfew.untilPrinted(victim, "ready");

  const waitingClient = curfew.cli("kill", "victim", "--yes");
  const operation = await curfew.untilOperation(
    { id: await until(async () => (await curfew.agent(victim)).operationId) },
    isInGrace,
  );
  await curfew.stop("SIGKILL");
  expect(pidsIn(victim.directory)).toHaveLength(2);
  await untilCounting(adoptedDirectory);
  await startInProcess(curfew);

  expect(await waitingClient).toMatchObject({
    status: 0,
    operations: [{ id: operation.id, status: "succeeded" }],
  });
  expect(pidsIn(victim.directory)).toEqual([]);
  const types = (await curfew.events(victim)).map(({ type }) => type);
  for (const type of ["operation.requested", "agent.terminated", "operation.succeeded"]) {
    expect(types.filter((logged) => logged === type)).toHaveLength(1);
  }
  expect(mainPids.filter(isAlive)).toEqual(mainPids);
  for (const other of others) {
    await untilCounting(other.directory);
    expect(await curfew.agent(other)).toMatchObject({ phase: "running", runId: other.runId });
  }
  expect((await curfew.cli("log", "verify")).integrity.ok).toBe(true);
});

test("after SIGKILL during the rescue snapshot, the receipt still lists what had died", async () => {
  curfew = new Curfew();
  const fault = curfew.intercept(
    "git",
    `case "$*" in *write-tree*) touch ${curfew.root}/reached; sleep 5; exit 1;; esac`,
  );
  await curfew.start();
  const agent = await curfew.spawn("victim", SLEEPER, { cwd: curfew.repository({ dirty: true }) });
  fs.writeFileSync(fault, "");
  const operation = await curfew.request("force-kill", agent);
  await until(() => fs.existsSync(`${curfew.root}/reached`));
  await curfew.stop("SIGKILL");
  fs.rmSync(fault);
  await startInProcess(curfew);
  const { status, receipt } = await curfew.untilOperation(operation);
  expect([status, receipt.processes.length]).toEqual(["succeeded", 1]);
  expect(curfew.git(agent.directory, "show", `${receipt.rescueRef}:new.txt`)).toBe("new");
});

test("after SIGKILL between a launch and its record, there is one run, not two or none", async () => {
  curfew = new Curfew();
  const fault = curfew.intercept(
    "tmux",
    `case "$*" in *list-panes*) touch ${curfew.root}/reached; sleep 2;; esac`,
  );
  await curfew.start();
  fs.writeFileSync(fault, "");
  const cwd = curfew.directory();
  const spawning = curfew.spawn("newborn", SLEEPER, { cwd }).catch(() => "cut off");
  await until(() => fs.existsSync(`${curfew.root}/reached`));
  await curfew.stop("SIGKILL");
  expect(await spawning).toBe("cut off");
  fs.rmSync(fault);
  await startInProcess(curfew);
  await expect
    .poll(async () => (await curfew.cli("ls")).agents)
    .toMatchObject([{ name: "newborn", phase: "running" }]);
  expect(pidsIn(cwd)).toHaveLength(1);
});

test("an agent that ended while Curfew was down is found to have exited, with its status", async () => {
  curfew = await startInProcess(new Curfew());
  const agent = await curfew.spawn(
    "brief",
    sh("for i in $(seq 900); do [ -e go ] && exit 5; sleep 0.1; done"),
    { backend: "process" },
  );
  await curfew.stop();
  fs.writeFileSync(`${agent.directory}/go`, "");
  await until(() => pidsIn(agent.directory).length === 0);
  await startInProcess(curfew);
  await expect.poll(() => curfew.agent(agent)).toMatchObject({ phase: "exited", exit: { code: 5 } });
});

test.each([
  ["fails", "echo broken >&2; exit 1"],
  ["times out", "exec sleep 150"],
])("while tmux %s, agents are unknown and no phase changes", async (_, script) => {
  curfew = new Curfew();
  const fault = curfew.intercept("tmux", script);
  await startInProcess(curfew);
  const agent = await curfew.spawn("steady", COUNTER);
  await until(async () => (await curfew.agent(agent)).activity === "working");
  const before = await curfew.events(agent);

  // While tmux's server is busy, each call is given 20 seconds.
  const polled = () => expect.poll(() => curfew.agent(agent), { timeout: 75_000 });
  fs.writeFileSync(fault, "");
  await polled().toMatchObject({ phase: "running", activity: "unknown" });
  fs.rmSync(fault);
  await polled().toMatchObject({ phase: "running", activity: "working" });
  expect(await curfew.events(agent)).toEqual(before);
});

test("a hung tmux does not keep a force kill from ending the agent, and its pane is closed later", async () => {
  curfew = await startInProcess(new Curfew());
  const agent = await curfew.spawn("trapped", SLEEPER);
  const [, , socket] = (await curfew.api(`/agents/${agent.id}/screen`)).attachCommand;
  const server = Number(curfew.tmux("-S", socket, "display-message", "-p", "#{pid}"));
  signal(server, "SIGSTOP");
  const { status, receipt } = await curfew
    .perform("force-kill", agent)
    .finally(() => signal(server, "SIGCONT"));
  expect([status, pidsIn(agent.directory)]).toEqual(["succeeded", []]);
  expect(receipt.warnings[0]).toMatch(/could not be closed yet/);
  await expect.poll(() => isAlive(server)).toBe(false);
});

test("an error that nothing handles is logged, and the server goes on", async () => {
  curfew = new Curfew();
  const stray = 'process.on("SIGUSR2", () => Promise.reject(new Error("stray")))';
  curfew.nodeFlags = ["--import", `data:text/javascript,${stray}`];
  await curfew.start();
  curfew.server.kill("SIGUSR2");
  await expect.poll(() => curfew.output).toContain("an error was not handled");
  expect((await curfew.api("/agents")).agents).toEqual([]);
});

test("a clock that jumps ahead makes no working agent unresponsive", async () => {
  curfew = await new Curfew().withFaults().start();
  const agent = await curfew.caller("busy");
  await agent.api("/reports", { activity: "working" });
  const EIGHT_HOURS = 8 * 3_600_000;
  fs.writeFileSync(`${curfew.home}/clock-ahead`, String(EIGHT_HOURS));
  const seen = await until(async () => {
    const current = await curfew.agent(agent);
    return Date.parse(current.vitals.observedAt) > Date.now() + EIGHT_HOURS / 2 && current;
  });
  expect(seen.activity).toBe("working");
  fs.rmSync(`${curfew.home}/clock-ahead`);
  expect((await curfew.perform("kill", agent)).status).toBe("succeeded");
});

test("a hung git holds up a graceful kill's check, and not a force kill's signal", async () => {
  curfew = new Curfew();
  const fault = curfew.intercept(
    "git",
    `for n in $(seq 600); do [ -e ${curfew.root}/git-fault ] && sleep 0.1; done`,
  );
  await startInProcess(curfew);
  const agent = await curfew.spawn("victim", SLEEPER, {
    cwd: curfew.repository({ dirty: true }),
    backend: "process",
  });
  fs.writeFileSync(fault, "");
  const graceful = await curfew.request("kill", agent);
  const forced = await curfew.request("force-kill", agent);
  await until(() => pidsIn(agent.directory).length === 0);
  fs.rmSync(fault);
  const { status, receipt } = await curfew.untilOperation(forced);
  expect([(await curfew.operation(graceful)).status, status, receipt.rescueRef]).toEqual([
    "superseded",
    "succeeded",
    expect.any(String),
  ]);
});

test("killing many agents takes a handful of tmux calls, not several each", async () => {
  curfew = new Curfew();
  const counting = curfew.intercept("tmux", `echo >>${curfew.root}/calls`);
  await startInProcess(curfew);
  const agents = await Promise.all(
    Array.from({ length: 60 }, (_, n) =>
      curfew.spawn(`agent-${n}`, sh(`echo words of ${n}; exec sleep 180`)),
    ),
  );
  await curfew.untilPrinted(agents.at(-1), "words");
  fs.writeFileSync(counting, "");
  const { status, operations } = await curfew.cli("stop-all", "--force", "--yes", "--reason", "test");
  expect([status, operations.length, pidsIn(curfew.work)]).toEqual([0, 60, []]);
  expect(fs.readFileSync(`${curfew.root}/calls`, "utf8").length).toBeLessThan(agents.length);
  expect(await Promise.all(agents.map((agent) => curfew.screen(agent)))).toEqual(
    agents.map((_, n) => `words of ${n}`),
  );
});
