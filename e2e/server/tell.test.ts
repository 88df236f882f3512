import fs from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startInProcess } from "../support/in-process";
import { until } from "../support/processes";
import { sh } from "../support/programs";
import { CurfewWithClaude } from "../support/stand-in";

const curfew = new CurfewWithClaude({
  config: `harnesses:\n  homemade:\n    programs: [homemade]\n    prompt: '^ask> '\n    busy: 'thinking$'\n    exit: bye\n`,
});
curfew.program(
  "homemade",
  `while printf 'ask> ' && read line && [ "$line" != bye ]; do echo "noted \${#line}"; done`,
);
beforeAll(() => startInProcess(curfew));
afterAll(() => curfew.close());

test("a CLI that takes an Enter right after a paste as a newline gets exactly one submission, confirmed", async () => {
  const agent = await curfew.claude("slow", { quirks: "slow-enter" });
  expect(await curfew.cli("tell", "slow", "two\nlines")).toMatchObject({
    status: 0,
    messages: [{ status: "delivered" }],
  });
  expect(curfew.logged(agent, "submitted")).toEqual(["two\nlines"]);
  expect(JSON.stringify(await curfew.events(agent))).not.toContain("lines");
});

test("Yes is never chosen: not by a message, which follows once a person has answered", async () => {
  const agent = await curfew.claude("asking");
  await curfew.tell(agent, "MENU");
  await curfew.untilActivity(agent, "waiting");
  expect(await curfew.cli("tell", "asking", "1")).toMatchObject({
    status: 3,
    messages: [{ status: "queued", detail: expect.stringContaining("question") }],
  });
  expect(curfew.logged(agent, "chose")).toEqual([]);

  await curfew.type(agent, "Escape");
  await expect.poll(() => curfew.logged(agent, "submitted")).toEqual(["MENU", "1"]);
  expect(curfew.logged(agent, "chose")).toEqual(["No"]);
});

test("half a sentence in the input box is not submitted, by a message or by a kill", async () => {
  const agent = await curfew.claude("drafting");
  await curfew.type(agent, "delete everything in");
  await curfew.untilPrinted(agent, "everything in");
  expect((await curfew.cli("tell", "drafting", "hello")).status).toBe(3);
  const kill = await curfew.perform("kill", agent);
  expect(kill.steps[2]).toMatchObject({
    status: "succeeded",
    detail: expect.stringContaining("unsent text"),
  });
  expect([kill.status, kill.receipt.handoff.text]).toEqual([
    "succeeded",
    expect.stringContaining("delete everything in"),
  ]);
  expect(curfew.logged(agent, "submitted")).toEqual([]);
});

test.each([
  ["pause", "unpause"],
  ["hibernate", "wake"],
])("a message sent after %s is queued, and delivered once after %s", async (away, back) => {
  const agent = await curfew.claude(away);
  await curfew.perform(away, agent);
  expect(await curfew.cli("tell", away, "welcome back")).toMatchObject({
    status: 0,
    messages: [{ status: "queued" }],
  });
  await curfew.perform(back, agent);
  await curfew.tell(agent, "and then");
  expect(curfew.logged(agent, "submitted").filter((text) => text === "welcome back")).toHaveLength(1);
});

test("a server that is killed between the paste and the Enter sends the message once", async () => {
  await curfew.start();
  const agent = await curfew.claude("crashed", { quirks: "slow-enter" });
  await curfew.api("/messages", { target: agent.id, text: "only once" });
  await curfew.untilPrinted(agent, "only once");
  await curfew.stop("SIGKILL");
  await startInProcess(curfew);
  await curfew.tell(agent, "next");
  expect(curfew.logged(agent, "submitted")).toEqual(["only once", "next"]);
});

test("nothing is typed into a bare shell, and no escape sequence is sent", async () => {
  const agent = await curfew.spawn("shell", ["bash", "--norc", "-i"]);
  await curfew.untilPrinted(agent, "bash");
  expect((await curfew.cli("tell", "shell", "touch pwned")).error.message).toMatch(/shell prompt/);
  expect((await curfew.cli("tell", "slow", "a\x1b[201~\rb")).error.code).toBe("INVALID_ARGUMENT");
  expect(fs.readdirSync(agent.directory)).toEqual([]);
});

test("a harness described in config.yaml is recognised, asked for a handoff, and ended by a signal although it names an exit command", async () => {
  const agent = await curfew.spawn("described", ["homemade"]);
  await expect.poll(() => curfew.agent(agent)).toMatchObject({ activity: "idle", harness: "homemade" });
  const { status, receipt } = await curfew.perform("kill", agent);
  expect([status, receipt.handoff.text, receipt.processes[0].signal]).toEqual([
    "succeeded",
    expect.stringMatching(/^noted \d+$/),
    "SIGTERM",
  ]);
});

test("any agent can report its state, and its open tasks block a kill until it is done", async () => {
  const script =
    "curfew report --activity waiting --task parser --open-task tests --open-task docs; read go; curfew report --done; sleep 180";
  const agent = await curfew.spawn("reporter", sh(script));
  // The stored task is read before the live activity, so one answer can straddle the report.
  await expect
    .poll(() => curfew.agent(agent))
    .toMatchObject({
      activity: "waiting",
      task: "parser",
      vitals: { evidence: "It reported that it is waiting." },
    });
  const kill = await curfew.perform("kill", agent);
  expect(kill.steps[1].detail).toBe("2 open tasks: tests, docs.");
  await curfew.type(agent, "Enter");
  await until(async () => (await curfew.operation(kill)).status === "succeeded");
});

test.each(["1. Yes, fix the parser\n2. run the tests", "│ a │ b │\n│ c │ d │"])(
  "the message %j is not taken for a menu or a frame",
  async (text) => {
    const agent = await curfew.claude(`literal ${text[0]}`);
    expect((await curfew.cli("tell", agent.id, text)).status).toBe(0);
    await curfew.tell(agent, "next");
    expect(curfew.logged(agent, "submitted")).toEqual([text, "next"]);
  },
);

test("a job that does not read its terminal is told nothing, because its shell would run the message", async () => {
  await curfew.shellSession("building", "sleep 180");
  await curfew.adopt("building");
  expect((await curfew.cli("tell", "building", "touch pwned")).error.message).toMatch(
    /could run as a command/,
  );
});
