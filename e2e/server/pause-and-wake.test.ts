import fs from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { holdsStill, pidsIn, signal, until, untilCounting } from "../support/processes";
import { COUNTER, POLITE, SLEEPER, sh } from "../support/programs";

const curfew = new Curfew({ grace: "5s" });
curfew.env.CURFEW_CONTAINMENT = "portable";
beforeAll(() => startInProcess(curfew));
afterAll(() => curfew.close());

test.each(["tmux", "process"])(
  "on %s, a paused counter holds still, also across a restart, and then goes on",
  async (backend) => {
    const agent = await curfew.spawn(`counter-${backend}`, COUNTER, { backend });
    await untilCounting(agent.directory);
    expect((await curfew.cli("pause", agent.name, "--reason", "hold on")).status).toBe(0);
    await startInProcess(curfew);
    expect(await holdsStill(agent.directory)).toBe(true);
    expect(await curfew.agent(agent)).toMatchObject({
      phase: "paused",
      frozen: true,
      gate: { by: { type: "person" }, reason: "hold on" },
    });

    expect((await curfew.cli("unpause", agent.name)).status).toBe(0);
    await untilCounting(agent.directory);
    expect(await curfew.agent(agent)).toMatchObject({
      phase: "running",
      frozen: false,
      gate: null,
      runId: agent.runId,
    });
  },
);

test("an adopted pane that cannot be frozen is stopped, as the preview says, and unpause brings it back", async () => {
  const directory = await curfew.session("by-hand", COUNTER);
  const agent = await curfew.adopt("by-hand");
  expect((await curfew.cli("pause", "by-hand", "--dry-run")).impact.agents[0].pauseBy).toBe("stop");
  expect(await curfew.cli("pause", "by-hand")).toMatchObject({
    status: 2,
    error: { message: expect.stringContaining("--yes") },
  });
  const agentPids = pidsIn(directory);
  await curfew.cli("pause", "by-hand", "--yes");
  // Only the shell that keeps its pane is left.
  expect(pidsIn(directory).filter((pid) => agentPids.includes(pid))).toEqual([]);
  expect(pidsIn(directory)).toEqual([Number(curfew.tmux("display", "-p", "-t", "by-hand", "#{pane_pid}"))]);
  expect(await curfew.agent(agent)).toMatchObject({ phase: "paused", frozen: false });
  await curfew.perform("unpause", agent);
  await untilCounting(directory);
});

test("a freeze that does not hold fails the pause, and the agent is not called paused", async () => {
  const agent = await curfew.spawn("slippery", COUNTER);
  await untilCounting(agent.directory);
  const [pid] = pidsIn(agent.directory);
  const watchdog = setInterval(() => signal(pid, "SIGCONT"), 10);
  const operation = await curfew.perform("pause", agent).finally(() => clearInterval(watchdog));
  expect([operation.status, operation.summary]).toEqual([
    "failed",
    expect.stringContaining("could not freeze"),
  ]);
  expect(await curfew.agent(agent)).toMatchObject({
    phase: "running",
    frozen: false,
    gate: expect.any(Object),
  });
});

test("an agent that an outside hand resumes is no longer shown as frozen", async () => {
  const agent = await curfew.spawn("woken-by-hand", COUNTER);
  await curfew.perform("pause", agent);
  for (const pid of pidsIn(agent.directory)) signal(pid, "SIGCONT");
  await expect
    .poll(() => curfew.agent(agent))
    .toMatchObject({ phase: "running", frozen: false, gate: expect.any(Object) });
});

test("a frozen agent gets SIGTERM and can clean up", async () => {
  const agent = await curfew.spawn("frozen", POLITE);
  await until(() => pidsIn(agent.directory).length === 2);
  await curfew.perform("pause", agent);
  expect((await curfew.perform("kill", agent)).status).toBe("succeeded");
  expect(fs.readFileSync(`${agent.directory}.note`, "utf8")).toBe("bye\n");
});

test("hibernate frees every process, and wake starts a new run with the same environment and directory", async () => {
  const cwd = curfew.directory();
  const command = sh('echo "$FLAVOUR $FROM_CALLER $PWD" >>"$PWD.starts"; exec sleep 180');
  await curfew.run(["spawn", "sleeper", "--env", "FLAVOUR=mint", "--", ...command], {
    cwd,
    env: { FROM_CALLER: "inherited" },
  });
  const { agent } = await curfew.cli("status", "sleeper");
  await until(() => fs.existsSync(`${cwd}.starts`));
  expect((await curfew.cli("sleep", "sleeper", "--yes")).status).toBe(0);
  expect([pidsIn(cwd), (await curfew.agent(agent)).phase]).toEqual([[], "hibernated"]);

  expect((await curfew.cli("wake", "sleeper")).status).toBe(0);
  expect(fs.readFileSync(`${cwd}.starts`, "utf8")).toBe(`mint inherited ${cwd}\n`.repeat(2));
  expect((await curfew.agent(agent)).runId).not.toBe(agent.runId);
});

test("the gate keeps a hibernated agent from waking, and unpause leaves it hibernated", async () => {
  const agent = await curfew.spawn("gated", SLEEPER);
  await curfew.perform("hibernate", agent);
  await curfew.perform("pause", agent);
  expect((await curfew.cli("wake", "gated")).error).toMatchObject({
    code: "FAILED_PRECONDITION",
    hint: "Unpause it first.",
  });
  await curfew.perform("unpause", agent);
  expect(await curfew.agent(agent)).toMatchObject({ phase: "hibernated", gate: null });
  expect(pidsIn(agent.directory)).toEqual([]);
});

test("wake takes an exited agent, unless its name has been taken", async () => {
  const agent = await curfew.spawn("phoenix", sh('[ -e "$PWD.once" ] && exec sleep 180; touch "$PWD.once"'));
  await until(async () => (await curfew.agent(agent)).phase === "exited");
  const namesake = await curfew.spawn("phoenix", SLEEPER);
  expect((await curfew.cli("wake", agent.id)).error.code).toBe("CONFLICT");
  await curfew.perform("kill", namesake);
  expect((await curfew.perform("wake", agent)).status).toBe("succeeded");
  expect(await curfew.agent(agent)).toMatchObject({ phase: "running", exit: null, endedAt: null });
});

test("a wake whose directory has gone fails with the cause, and the agent stays hibernated", async () => {
  const agent = await curfew.spawn("homeless", SLEEPER);
  await curfew.perform("hibernate", agent);
  fs.rmdirSync(agent.directory);
  expect(await curfew.perform("wake", agent)).toMatchObject({
    status: "failed",
    summary: expect.stringContaining("does not exist"),
  });
  expect((await curfew.agent(agent)).phase).toBe("hibernated");
});

test("there is no stop without a way back", async () => {
  const directory = await curfew.shellSession("piped", "sleep 180 | cat");
  await until(() => pidsIn(directory).length === 3);
  await curfew.adopt("piped");
  for (const args of [["hibernate"], ["pause", "--stop"]]) {
    expect((await curfew.cli(...args, "piped", "--yes")).error.message).toMatch(/could not be started again/);
  }
  expect((await curfew.cli("pause", "piped")).operations[0].summary).toMatch(
    /could not freeze it.*marked as paused/,
  );
  expect((await curfew.cli("status", "piped")).agent.gate).not.toBeNull();
  expect(pidsIn(directory)).toHaveLength(3);
});

test("a gate on an exited agent, or on its issue, keeps it from being started again", async () => {
  const exited = await curfew.spawn("crashed", ["true"], { issue: "GATED-1" });
  await curfew.spawn("colleague", ["sleep", "180"], { issue: "GATED-1" });
  await expect.poll(() => curfew.phases([exited])).toEqual(["exited"]);
  await curfew.cli("pause", "gated-1", "--yes");
  expect((await curfew.cli("wake", "crashed")).error.message).toContain("GATED-1");
  await curfew.perform("pause", exited);
  expect((await curfew.cli("rescue", "crashed", "--restart")).error.hint).toBe("Unpause it first.");
});

test.each([
  ["ΕΡΓΟΣ", "εργος", "Εργοσ"],
  ["İŞ-7", "iş-7", "İŞ-7".toLowerCase()],
])(
  "the issue %s is the same in any letter case, as a target and under a gate",
  async (issue, other, typed) => {
    const agents = [
      await curfew.spawn(`of ${issue}`, ["sleep", "180"], { issue }),
      await curfew.spawn(`also of ${issue}`, ["sleep", "180"], { issue: other }),
    ];
    const { operations } = await curfew.api("/operations", { verb: "pause", targets: [typed] });
    for (const operation of operations) await curfew.untilOperation(operation);
    expect(await curfew.phases(agents)).toEqual(["paused", "paused"]);
    await curfew.perform("force-kill", agents[1]);
    await expect(curfew.spawn("late", ["true"], { issue: other })).rejects.toThrow("was paused by");
  },
);

test("a kill that is sent twice does not go on to a service of the same name", async () => {
  const service = await curfew.spawn("twin", ["sleep", "180"], { kind: "service" });
  await curfew.spawn("twin", ["sleep", "180"]);
  expect((await curfew.cli("kill", "twin", "--yes")).status).toBe(0);
  expect((await curfew.cli("kill", "twin", "--yes")).error.hint).toContain("--service");
  expect(await curfew.phases([service])).toEqual(["running"]);
});

test("a wake names the uncommitted files that went missing while the agent slept", async () => {
  const agent = await curfew.spawn("forgetful", SLEEPER, { cwd: curfew.repository({ dirty: true }) });
  await curfew.perform("hibernate", agent);
  expect((await curfew.perform("wake", agent)).receipt.warnings).toEqual([]);
  await curfew.perform("hibernate", agent);
  fs.rmSync(`${agent.directory}/new.txt`);
  expect((await curfew.perform("wake", agent)).receipt.warnings).toEqual([
    expect.stringContaining("gone: new.txt"),
  ]);
  await curfew.cli("rescue", agent.id, "--branch", "kept");
  expect(curfew.git(agent.directory, "show", "kept:new.txt")).toBe("new");
});
