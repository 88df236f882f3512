import fs from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { pidsIn, until } from "../support/processes";
import { sh } from "../support/programs";
import { CurfewWithClaude } from "../support/stand-in";

const curfew = new CurfewWithClaude();
beforeAll(() => curfew.start());
afterAll(() => curfew.close());

test("a busy agent with uncommitted work is interrupted, commits, hands off, is warned, and is given no exit command", async () => {
  const agent = await curfew.claude("thorough", { cwd: curfew.repository({ dirty: true }) });
  await curfew.tell(agent, "BUSY");
  const { status, operations } = await curfew.cli("kill", "thorough", "--yes");
  expect([status, ...operations[0].steps.map((step) => step.status)]).toEqual([
    0,
    ...Array(8).fill("succeeded"),
  ]);
  expect(
    curfew
      .logged(agent, "submitted")
      .map((text) => text.match(/BUSY|Commit|Write a handoff|will be ended|\/exit/)[0]),
  ).toEqual(["BUSY", "Commit", "Write a handoff", "will be ended"]);
  expect(operations[0].receipt.handoff).toMatchObject({ source: "file", text: "handoff in a file" });
  expect([curfew.git(agent.directory, "status", "--short"), pidsIn(agent.directory)]).toEqual(["", []]);
  expect(JSON.stringify(await curfew.events(agent))).not.toContain("handoff in a file");
  expect(fs.existsSync(`${curfew.root}/.claude/settings.json`)).toBe(false);
});

test("an agent that does not commit leaves the kill blocked for a person", async () => {
  await curfew.claude("unwilling", { quirks: "no-commit", cwd: curfew.repository({ dirty: true }) });
  const { status, operations } = await curfew.cli("kill", "unwilling", "--yes");
  expect([status, operations[0].steps[1].detail]).toEqual([
    3,
    expect.stringContaining("asked to commit, and has not"),
  ]);
});

test("an agent that writes no file is asked for a reply, and a restart of the server repeats no request", async () => {
  const agent = await curfew.claude("forgetful", { quirks: "no-file" });
  const operation = await curfew.request("kill", agent);
  await until(() => curfew.logged(agent, "submitted").length > 0);
  await curfew.stop("SIGKILL");
  await curfew.start();
  expect((await curfew.untilOperation(operation)).receipt.handoff).toMatchObject({
    source: "reply",
    text: "handoff in a reply",
  });
  expect(curfew.logged(agent, "submitted")).toHaveLength(3);
});

test("a frozen agent is not woken to be asked", async () => {
  const agent = await curfew.claude("frozen");
  await curfew.perform("pause", agent);
  const { steps } = await curfew.perform("kill", agent);
  expect([steps[2].detail, curfew.logged(agent, "submitted")]).toEqual([
    expect.stringContaining("frozen"),
    [],
  ]);
});

test("rescue shows what was left, and makes a branch, a patch and a successor from it", async () => {
  const agent = await curfew.claude("lamented", {
    cwd: curfew.repository({ dirty: true }),
    args: ["--model", "opus", "first prompt"],
  });
  await curfew.perform("kill", agent, { allowDirty: true });
  curfew.git(agent.directory, "reset", "--hard");
  curfew.git(agent.directory, "clean", "-f");
  await curfew.perform("kill", agent);
  expect((await curfew.run(["rescue", "lamented"])).stdout).toMatch(
    /Last screen[\s\S]+\+changed[\s\S]+handoff in a file/,
  );

  expect((await curfew.cli("rescue", "lamented", "--branch", "main")).error.message).toMatch(
    /already exists/,
  );
  await curfew.cli("rescue", "lamented", "--branch", "saved");
  expect(curfew.git(agent.directory, "show", "saved:new.txt")).toBe("new");
  fs.writeFileSync(`${agent.directory}.patch`, (await curfew.run(["rescue", "lamented", "--patch"])).stdout);
  curfew.git(agent.directory, "apply", `${agent.directory}.patch`);
  expect(curfew.git(agent.directory, "status", "--short")).toBe(" M tracked.txt\n?? new.txt");

  expect((await curfew.cli("rescue", "lamented", "--restart")).agent).toMatchObject({
    name: "lamented",
    directory: agent.directory,
  });
  await expect
    .poll(() => curfew.logged(agent, "submitted").at(-1))
    .toMatch(/taking over[\s\S]+handoff in a file/);
  expect(curfew.logged(agent, "args").at(-1)).not.toContain("first prompt");
});

test("an agent that crashes with uncommitted work gets a rescue snapshot", async () => {
  const agent = await curfew.spawn("crashed", sh("exit 1"), { cwd: curfew.repository({ dirty: true }) });
  await expect
    .poll(async () => (await curfew.api(`/agents/${agent.id}/rescue`)).diff?.patch)
    .toContain("+changed");
});

test("a handoff that was written is kept, even when the kill is cut short by force", async () => {
  const agent = await curfew.claude("cut-short", { quirks: "busy-after-file" });
  await curfew.request("kill", agent);
  await curfew.untilActivity(agent, "working");
  expect((await curfew.perform("force-kill", agent)).receipt.handoff.text).toBe("written before a long turn");
});

test("work in a worktree that the agent has moved into blocks the kill, and is in the snapshot", async () => {
  const [cwd, worktree] = [curfew.repository(), curfew.directory()];
  curfew.git(cwd, "worktree", "add", "-b", "side", worktree);
  fs.writeFileSync(`${worktree}/aside.txt`, "aside\n");
  const agent = await curfew.claude("wanderer", { cwd, quirks: "no-commit", env: { ELSEWHERE: worktree } });
  await curfew.tell(agent, "CD");
  await until(async () => (await curfew.agent(agent)).vitals.lastOutput === "moved");
  expect((await curfew.perform("kill", agent)).steps[1].detail).toContain(
    `In ${worktree}: 1 uncommitted file: aside.txt.`,
  );
  const { receipt } = await curfew.perform("force-kill", agent);
  expect(curfew.git(cwd, "show", `${receipt.rescueRef}:aside.txt`)).toBe("aside");
});

describe("silence", () => {
  const hasty = new CurfewWithClaude({ limits: "silence: 4s, reply: 9s, keepLaunch: 0s" });
  beforeAll(() => hasty.start());
  afterAll(() => hasty.close());

  test("escalates a graceful kill to force", async () => {
    const agent = await hasty.claude("mute", { quirks: "mute" });
    const { status, receipt } = await hasty.untilOperation(
      await hasty.request("kill", agent),
      ({ endedAt }) => endedAt,
    );
    expect([status, receipt.processes[0].signal, receipt.handoff.by]).toEqual([
      "succeeded",
      "SIGKILL",
      "curfew",
    ]);
    expect((await hasty.events(agent)).map(({ type }) => type)).toContain("operation.escalated");
  });

  test("ends one that opted out gracefully, once its time to answer is up", async () => {
    await hasty.claude("spared", { quirks: "mute" });
    const { status, operations } = await hasty.cli("kill", "spared", "--yes", "--no-escalate");
    expect([status, operations[0].receipt.processes[0].signal]).toEqual([0, "SIGTERM"]);
  });

  test("a killed agent's environment is removed when its time is up", async () => {
    const alive = await hasty.claude("alive");
    await hasty.stop();
    await hasty.start();
    expect(fs.readdirSync(`${hasty.home}/launches`)).toEqual([`${alive.id}.json`]);
  });
});
