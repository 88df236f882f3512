import fs from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startInProcess } from "../support/in-process";
import { isAlive, pidsIn, signal, until } from "../support/processes";
import { SLEEPER } from "../support/programs";
import { CurfewWithClaude } from "../support/stand-in";

const curfew = new CurfewWithClaude();
beforeAll(() => startInProcess(curfew));
afterAll(() => curfew.close());

const resumed = (agent) =>
  curfew
    .logged(agent, "args")
    .flatMap((args) => (args.includes("--resume") ? [args[args.indexOf("--resume") + 1]] : []));

async function adoptPane(name, directory) {
  await curfew.session(name, ["claude", "--verbose"], directory);
  const agent = await curfew.adopt(name);
  await curfew.untilActivity(agent, "idle");
  await curfew.tell(agent, `I am ${name}`);
  return agent;
}

test("of two agents in one directory, the older wakes in its own conversation", async () => {
  const directory = curfew.directory();
  const older = await adoptPane("older", directory);
  await adoptPane("newer", directory);
  await curfew.perform("hibernate", older);
  expect((await curfew.perform("wake", older)).status).toBe("succeeded");
  expect(resumed(older)).toEqual([curfew.logged(older, "id")[0]]);
});

test("where nothing proves which conversation was its own, wake says so and guesses nothing", async () => {
  const directory = curfew.directory();
  const agent = await adoptPane("unproven", directory);
  signal(pidsIn(directory)[0], "SIGKILL");
  await until(async () => (await curfew.agent(agent)).phase === "exited");
  const [id] = curfew.logged(agent, "id");
  expect(await curfew.perform("wake", agent)).toMatchObject({
    status: "failed",
    summary: expect.stringContaining(`It may be: ${id}`),
  });
  expect(pidsIn(directory)).toEqual([]);
  expect((await curfew.cli("wake", "unproven", "--conversation", id)).status).toBe(0);
  expect(resumed(agent)).toEqual([id]);
});

test("a wake says so if it cannot use the conversation that was named", async () => {
  await curfew.perform("hibernate", await curfew.spawn("plain", SLEEPER));
  const { operations } = await curfew.cli("wake", "plain", "--conversation", "abc");
  expect(operations[0].summary).toContain("The conversation that was named is not used.");
});

test("wake restores the config folder and flags, starts in the launch directory, and does not repeat the first prompt", async () => {
  const agent = await curfew.claude("particular", {
    args: ["--model", "opus", "first prompt"],
    env: { CLAUDE_CONFIG_DIR: curfew.directory() },
  });
  await curfew.tell(agent, "CD");
  await curfew.perform("hibernate", agent);
  expect((await curfew.perform("wake", agent)).status).toBe("succeeded");
  expect(curfew.logged(agent, "args").at(-1).slice(0, 6)).toEqual([
    "--model",
    "opus",
    "--permission-mode",
    "default",
    "--resume",
    agent.conversationId,
  ]);
  expect(curfew.logged(agent, "cwd")).toEqual([agent.directory, agent.directory]);
});

test("when the transcript was deleted, wake refuses and offers a fresh start from the handoff", async () => {
  const config = curfew.directory();
  const agent = await curfew.claude("amnesiac", { env: { CLAUDE_CONFIG_DIR: config } });
  await curfew.perform("hibernate", agent, { handoff: "agent" });
  fs.rmSync(`${config}/projects`, { recursive: true });
  const { status, operations } = await curfew.cli("wake", "amnesiac");
  expect([status, operations[0].summary]).toEqual([
    1,
    expect.stringMatching(/is missing.*from its handoff with --fresh/),
  ]);
  expect([(await curfew.agent(agent)).phase, pidsIn(agent.directory)]).toEqual(["hibernated", []]);

  await curfew.cli("tell", "amnesiac", "queued earlier");
  expect((await curfew.cli("wake", "amnesiac", "--fresh")).status).toBe(0);
  await expect
    .poll(() => curfew.logged(agent, "submitted").slice(-2))
    .toEqual([expect.stringContaining("handoff in a file"), "queued earlier"]);
  expect(resumed(agent)).toEqual([]);
});

test("an agent CLI in an ordinary terminal is offered, ended without its shell, and woken on tmux", async () => {
  const directory = curfew.directory();
  const terminal = curfew.bystander(
    ["script", "-qfc", "claude --session-id mine; exec sleep 180", "/dev/null"],
    directory,
    {},
    "pipe",
  );
  const [found] = await until(async () => {
    const sessions = (await curfew.api("/adoptable")).sessions.filter(
      (session) => session.directory === directory,
    );
    return sessions.length > 0 && fs.existsSync(`${directory}.log`) && sessions;
  });
  expect(found).toMatchObject({ backend: "process", harness: "claude" });
  const agent = await curfew.adopt(found.name);
  expect((await curfew.cli("tell", agent.id, "hello")).error.message).toMatch(/no terminal/);

  const { status, receipt } = await curfew.perform("hibernate", agent);
  expect([status, receipt.processes.length, isAlive(terminal)]).toEqual(["succeeded", 1, true]);
  expect((await curfew.perform("wake", agent)).status).toBe("succeeded");
  expect((await curfew.untilActivity(agent, "idle")).backend).toBe("tmux");
});

test("unpause does not start a blank conversation in place of one that has gone", async () => {
  const config = curfew.directory();
  const agent = await curfew.claude("stopped", { env: { CLAUDE_CONFIG_DIR: config } });
  await curfew.tell(agent, "remember this");
  await curfew.perform("pause", agent, { stop: true });
  fs.rmSync(`${config}/projects`, { recursive: true });
  expect(await curfew.perform("unpause", agent)).toMatchObject({
    status: "failed",
    summary: expect.stringContaining("is missing"),
  });
});

test("an adopted script wakes as the whole script, with no argument added", async () => {
  const script = curfew.program(
    "rounds",
    'echo "started:$*" >>"$PWD.rounds"\nclaude --verbose\nclaude --verbose',
  );
  const directory = await curfew.session("rounds", [script, "nightly"]);
  await until(() => fs.existsSync(`${directory}.log`));
  const agent = await curfew.adopt("rounds");
  for (const verb of ["hibernate", "wake"])
    expect((await curfew.perform(verb, agent)).status).toBe("succeeded");
  await expect.poll(() => fs.readFileSync(`${directory}.rounds`, "utf8")).toBe("started:nightly\n".repeat(2));
  await expect.poll(() => curfew.logged(agent, "args")).toEqual([["--verbose"], ["--verbose"]]);
});
