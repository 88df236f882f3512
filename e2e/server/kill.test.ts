import { spawn } from "node:child_process";
import fs from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { BIN, Curfew, isInGrace } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { pidsIn, signal, until, untilCounting } from "../support/processes";
import { COUNTER, FAMILY, SLEEPER, STUBBORN, sh } from "../support/programs";

const curfew = new Curfew({ grace: "2s" });
beforeAll(() => startInProcess(curfew));
afterAll(() => curfew.close());

test.each(["tmux", "process"])(
  "on %s, a kill runs its eight steps and its receipt lists what died",
  async (backend) => {
    const agent = await curfew.spawn(`family-${backend}`, FAMILY, { backend, cwd: curfew.repository() });
    await until(() => pidsIn(agent.directory).length === 5);
    const pids = pidsIn(agent.directory);

    const { status, operations, ...batch } = await curfew.cli(
      "kill",
      agent.name,
      "--yes",
      "--reason",
      "finished",
    );
    expect([status, pidsIn(agent.directory)]).toEqual([0, []]);
    expect(batch).toEqual({ batchId: expect.any(String), requestId: null, repeated: [] });
    expect(operations[0].steps.map((step) => `${step.name} ${step.status}`)).toEqual([
      "approval succeeded",
      "verify-work succeeded",
      "save-state skipped",
      "warn skipped",
      "terminate succeeded",
      "update-registry succeeded",
      "clean-up succeeded",
      "log succeeded",
    ]);
    const { receipt } = operations[0];
    expect(receipt.processes.map(({ pid }) => pid).sort()).toEqual(pids.sort());
    expect(receipt).toMatchObject({
      survivors: [],
      spared: [],
      containers: [],
      handoff: null,
      rescueRef: expect.stringMatching(/^refs\/curfew\/rescue\//),
    });

    expect((await curfew.cli("status", agent.name)).agent).toMatchObject({
      phase: "terminated",
      operationId: null,
    });
    expect((await curfew.cli("ls")).agents.map(({ id }) => id)).not.toContain(agent.id);
    expect(await curfew.screen(agent)).toContain("ready");
    const events = await curfew.events(agent);
    expect(events.find(({ type }) => type === "operation.approved").data.approval.kind).toBe("confirmation");
    expect(events.at(-1)).toMatchObject({
      type: "operation.succeeded",
      actor: { type: "person" },
      channel: "cli",
      reason: "finished",
    });
  },
);

describe("uncommitted work", () => {
  const blockedKill = async (name) => {
    const agent = await curfew.spawn(name, COUNTER, { cwd: curfew.repository({ dirty: true }) });
    const { status, operations } = await curfew.cli("kill", name, "--yes");
    expect([status, operations[0].status]).toEqual([3, "blocked"]);
    expect(operations[0].steps[1].detail).toBe("2 uncommitted files: tracked.txt, new.txt.");
    await untilCounting(agent.directory);
    return { agent, operation: operations[0] };
  };

  test("blocks until a person continues, then stays on disk and is in the snapshot", async () => {
    const { agent, operation } = await blockedKill("dirty");
    const { status, operation: done } = await curfew.cli("operations", "continue", operation.id);
    expect([status, done.status, pidsIn(agent.directory)]).toEqual([0, "succeeded", []]);
    expect(curfew.git(agent.directory, "status", "--short")).toBe(" M tracked.txt\n?? new.txt");
    expect(curfew.git(agent.directory, "show", `${done.receipt.rescueRef}:new.txt`)).toBe("new");
  });

  test("stops blocking once it is committed", async () => {
    const { agent, operation } = await blockedKill("commits");
    curfew.commit(agent.directory);
    await curfew.untilOperation(operation, ({ status }) => status === "succeeded");
  });

  test("a repeat returns the same operation, another verb conflicts, and cancel leaves the agent running", async () => {
    const { agent, operation } = await blockedKill("stays");
    expect((await curfew.request("kill", agent)).id).toBe(operation.id);
    expect((await curfew.cli("hibernate", "stays", "--yes")).error.code).toBe("CONFLICT");
    expect((await curfew.cli("operations", "cancel", operation.id)).operation.status).toBe("cancelled");
    expect((await curfew.cli("operations", "continue", operation.id)).error.code).toBe("FAILED_PRECONDITION");
    await untilCounting(agent.directory);
  });

  test("a pause supersedes the blocked kill", async () => {
    const { agent, operation } = await blockedKill("braked");
    expect((await curfew.perform("pause", agent)).status).toBe("succeeded");
    expect((await curfew.operation(operation)).status).toBe("superseded");
  });

  test("only warns when another live agent shares the directory", async () => {
    const cwd = curfew.repository({ dirty: true });
    const agent = await curfew.spawn("sharer-1", SLEEPER, { cwd });
    await curfew.spawn("sharer-2", SLEEPER, { cwd });
    const { status, receipt } = await curfew.perform("kill", agent);
    expect([status, receipt.warnings[0]]).toEqual([
      "succeeded",
      expect.stringContaining("shared with sharer-2"),
    ]);
  });
});

test.each(["gone", "hibernated"])("killing job-1 when it is %s leaves job-10 running", async (state) => {
  const workspace = state;
  const one = await curfew.spawn("job-1", SLEEPER, { workspace });
  const ten = await curfew.spawn("job-10", COUNTER, { workspace });
  if (state === "hibernated") await curfew.perform("hibernate", one);
  else {
    signal(await until(() => pidsIn(one.directory)[0]), "SIGKILL");
    await until(async () => (await curfew.agent(one)).phase === "exited");
  }
  const before = await curfew.events(ten);
  const { status, operations } = await curfew.cli("kill", "job-1", "--workspace", workspace, "--yes");
  expect([status, operations.map(({ agentId }) => agentId)]).toEqual([0, [one.id]]);
  expect(await curfew.events(ten)).toEqual(before);
  await untilCounting(ten.directory);
});

test("a force kill needs a reason on a responsive agent", async () => {
  const agent = await curfew.spawn("responsive", COUNTER);
  expect(await curfew.cli("kill", "responsive", "--force", "--yes")).toMatchObject({
    status: 1,
    error: { code: "INVALID_ARGUMENT" },
  });
  await untilCounting(agent.directory);
});

test("the operation finishes and is logged when its client disconnects halfway", async () => {
  const agent = await curfew.spawn("abandoned", STUBBORN);
  await curfew.untilPrinted(agent, "ready");
  const client = spawn(process.execPath, [BIN, "kill", "abandoned", "--yes"], {
    env: curfew.env,
    stdio: "ignore",
  });
  const id = await until(async () => (await curfew.agent(agent)).operationId);
  client.kill("SIGKILL");
  expect((await curfew.untilOperation({ id })).status).toBe("succeeded");
  expect(pidsIn(agent.directory)).toEqual([]);
  expect((await curfew.events(agent)).at(-1).type).toBe("operation.succeeded");
});

test("an outside death is recorded once, with its exit status and last screen", async () => {
  const agent = await curfew.spawn("quitter", sh("echo out of tokens; sleep 0.3; exit 3"));
  await expect
    .poll(() => curfew.agent(agent))
    .toMatchObject({ phase: "exited", exit: { code: 3, signal: null } });
  expect(await curfew.screen(agent)).toBe("out of tokens");
  expect((await curfew.events(agent)).filter(({ outcome }) => outcome)).toHaveLength(1);
});

test("killing an agent that has ended sweeps its leftovers, and says so", async () => {
  const agent = await curfew.spawn("litterer", sh("setsid sleep 180 >/dev/null 2>&1 & sleep 0.3"));
  await until(async () => (await curfew.agent(agent)).phase === "exited");
  expect(pidsIn(agent.directory)).toHaveLength(1);
  expect((await curfew.api("/agents?endedWithin=1")).agents).toContainEqual(
    expect.objectContaining({ id: agent.id, survivors: 1 }),
  );
  expect((await curfew.perform("kill", agent)).summary).toMatch(/^It had already exited. Ended 1 process/);
  expect(pidsIn(agent.directory)).toEqual([]);
});

test("a rescue snapshot that fails is on the receipt, and the work stays on disk", async () => {
  const cwd = curfew.repository({ dirty: true });
  fs.writeFileSync(`${cwd}/.git/refs/curfew`, "a file where the refs would go");
  const { status, receipt } = await curfew.perform(
    "force-kill",
    await curfew.spawn("unsaved", SLEEPER, { cwd }),
  );
  expect([status, receipt.rescueRef, receipt.warnings[0]]).toEqual([
    "succeeded",
    null,
    expect.stringContaining("rescue snapshot failed"),
  ]);
  expect(fs.readFileSync(`${cwd}/new.txt`, "utf8")).toBe("new\n");
});

test("quitting an adopted agent to commit while its kill is blocked leaves the user's shell alone", async () => {
  const directory = await curfew.session(
    "by-hand",
    ["bash", "--norc", "-i"],
    curfew.repository({ dirty: true }),
  );
  curfew.tmux("send-keys", "-t", "=by-hand:", "cat", "Enter");
  await until(() => pidsIn(directory).length === 2);
  const operation = await curfew.perform("kill", await curfew.adopt("by-hand"));
  curfew.tmux("send-keys", "-t", "=by-hand:", "C-d", "sleep 170", "Enter");
  await curfew.untilOperation(operation, ({ status }) => status === "succeeded");
  expect(pidsIn(directory)).toHaveLength(2);
});

test("MCP servers that a polite agent leaves behind are ended and listed", async () => {
  const agent = await curfew.spawn(
    "polite",
    sh("trap 'exit 0' TERM; setsid sh -c \"trap '' TERM; echo ready; exec sleep 180\" & wait"),
  );
  await curfew.untilPrinted(agent, "ready");
  const { receipt } = await curfew.perform("kill", agent);
  expect(receipt.processes.map(({ name, signal }) => `${name} ${signal}`).sort()).toEqual([
    "sh SIGTERM",
    "sleep SIGKILL",
  ]);
  expect(pidsIn(agent.directory)).toEqual([]);
});

test("work that appears after a clean preview blocks the kill", async () => {
  const agent = await curfew.spawn("late", SLEEPER, { cwd: curfew.repository() });
  expect((await curfew.cli("kill", "late", "--dry-run")).impact.agents[0].risk).toBeNull();
  fs.writeFileSync(`${agent.directory}/late.txt`, "");
  expect((await curfew.perform("kill", agent)).status).toBe("blocked");
});

describe("during a long grace period", () => {
  const patient = new Curfew({ grace: "10m" });
  beforeAll(() => curfew.stop().then(() => startInProcess(patient)));
  afterAll(() => patient.close());

  test("a pause only keeps it from being started, and a force kill ends the agent and supersedes the first operation", async () => {
    const agent = await patient.spawn("slow", STUBBORN);
    await patient.untilPrinted(agent, "ready");
    const graceful = await patient.untilOperation(await patient.request("kill", agent), isInGrace);
    expect(await patient.agent(agent)).toMatchObject({ phase: "running", operationId: graceful.id });

    expect((await patient.perform("pause", agent)).summary).toMatch(/only marked as paused/);
    expect((await patient.operation(graceful)).status).toBe("running");

    expect((await patient.perform("force-kill", agent)).status).toBe("succeeded");
    expect(pidsIn(agent.directory)).toEqual([]);
    expect((await patient.operation(graceful)).status).toBe("superseded");
    expect((await patient.events(agent)).filter(({ type }) => type === "agent.terminated")).toHaveLength(1);
  });
});
