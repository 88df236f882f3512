// Stops that must end with nobody there.
import fs from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { HOUR, MINUTE, skipAhead } from "../support/clock";
import { startInProcess } from "../support/in-process";
import { pidsIn, until } from "../support/processes";
import { looping } from "../support/programs";
import { CurfewWithClaude } from "../support/stand-in";
import { apiError, prompt, recordingAgent, response } from "../support/transcripts";

const curfew = new CurfewWithClaude();
beforeAll(() => startInProcess(curfew));
afterAll(() => curfew.close());

const ended = (operation) => curfew.untilOperation(operation, ({ endedAt }) => endedAt);
const submitted = (agent) => curfew.logged(agent, "submitted");
const call = (id: string, name: string, input) => response([{ type: "tool_use", id, name, input }]);
const result = (id: string, content: string) => prompt([{ type: "tool_result", tool_use_id: id, content }]);

async function agentAt(name: string, state: "BUSY" | "MENU", fields = {}) {
  const agent = await recordingAgent(curfew, name, fields);
  await curfew.tell(agent, state);
  await curfew.untilActivity(agent, state === "BUSY" ? "working" : "waiting");
  return agent;
}

test("hibernate asks the agent nothing, and Curfew's handoff has its task, replies, to-do list, files and draft", async () => {
  const agent = await recordingAgent(curfew, "quiet", { cwd: curfew.repository({ dirty: true }) });
  agent.write(
    prompt("Mend the invoices\nand keep the API"),
    ["Find the cause", "Add a test", "Drop this"].flatMap((subject, n) => [
      call(`c${n}`, "TaskCreate", { subject }),
      result(`c${n}`, `Task #${n + 1} created`),
    ]),
    call("u1", "TaskUpdate", { taskId: "1", status: "completed" }),
    call("u3", "TaskUpdate", { taskId: "3", status: "deleted" }),
    response("It is the rounding."),
    prompt("ok"),
    response("Shall I go on?"),
  );
  await curfew.type(agent, "-l", "half a thought");
  await curfew.untilPrinted(agent, "half a thought");
  const { status, receipt } = await curfew.perform("hibernate", agent);
  expect([status, receipt.handoff.by, receipt.wasMidTurn, submitted(agent)]).toEqual([
    "succeeded",
    "curfew",
    false,
    [],
  ]);
  expect(receipt.handoff.text).toMatch(
    /> Mend the invoices\n> and keep the API.*the rounding.*Shall I go on.*\[x\] Find the cause\n- \[ \] Add a test\n\n.*tracked.txt \(modified\).*half a thought/s,
  );
  expect(JSON.stringify(await curfew.events(agent))).not.toMatch(/rounding|half a thought/);
  const { operations } = await (await curfew.caller("neighbour")).api(`/operations?agentId=${agent.id}`);
  expect(operations[0].receipt.handoff.text).toBe(null);
});

test("wake --continue tells only those whose turn was cut short", async () => {
  const [busy, asking, idle] = await Promise.all([
    agentAt("busy", "BUSY"),
    agentAt("asking", "MENU"),
    recordingAgent(curfew, "idle"),
  ]);
  idle.write(prompt("Go"), response("Done."));
  expect((await curfew.cli("hibernate", "busy", "asking", "idle", "--yes")).status).toBe(0);
  expect([curfew.logged(busy, "interrupted"), curfew.logged(asking, "chose")]).toEqual([[true], ["No"]]);
  expect((await curfew.cli("wake", "busy", "asking", "idle", "--continue")).status).toBe(0);
  for (const agent of [busy, asking]) await expect.poll(() => submitted(agent).at(-1)).toContain("Carry on");
  expect([submitted(idle), (await curfew.api(`/messages?agentId=${idle.id}`)).messages]).toEqual([[], []]);
});

test("a kill declines the question on its screen, records it, and still asks for a handoff", async () => {
  const agent = await agentAt("permission", "MENU", { quirks: "no-file" });
  const { steps, receipt } = await curfew.perform("kill", agent);
  expect([steps.map(({ status }) => status), curfew.logged(agent, "chose")]).toEqual([
    Array(8).fill("succeeded"),
    ["No"],
  ]);
  expect(receipt).toMatchObject({
    handoff: { by: "agent" },
    question: { isDeclined: true, text: expect.stringContaining("Do you want to proceed?") },
  });
  const declined = (await curfew.events(agent)).find(({ type }) => type === "question.declined");
  expect([declined.data.questionHash, JSON.stringify(declined).includes("proceed")]).toEqual([
    receipt.question.hash,
    false,
  ]);
});

test("a question whose refusal would make it exit is left unanswered, and the kill goes on", async () => {
  const agent = await agentAt("trusting", "MENU", { quirks: "exit-menu" });
  const { status, receipt } = await curfew.perform("kill", agent);
  expect([status, receipt.question.isDeclined, receipt.handoff.by, curfew.logged(agent, "chose")]).toEqual([
    "succeeded",
    false,
    "curfew",
    [],
  ]);
});

test("a kill does not ask an agent that has no credit, but its uncommitted work still holds it and notifies", async () => {
  const agent = await recordingAgent(curfew, "broke", { cwd: curfew.repository({ dirty: true }) });
  agent.write(prompt("Go"), apiError("Credit balance is too low", "billing_error", 400));
  await until(async () => (await curfew.agent(agent)).alerts.length > 0);
  const blocked = await curfew.perform("kill", agent);
  expect(blocked.steps[1]).toMatchObject({
    blockedOn: "work",
    needsPerson: true,
    detail: expect.stringContaining("failing"),
  });
  expect((await curfew.events(agent)).at(-1)).toMatchObject({
    type: "operation.blocked",
    data: { needsPerson: true },
  });
  await curfew.api(`/operations/${blocked.id}/continue`, {});
  const { status, steps, receipt } = await ended(blocked);
  expect([status, steps.length, receipt.handoff.by, submitted(agent)]).toEqual([
    "succeeded",
    8,
    "curfew",
    [],
  ]);
});

test("an agent that does not answer in time gets Curfew's handoff", async () => {
  const agent = await recordingAgent(curfew, "mute", { quirks: "mute" });
  const operation = await curfew.request("kill", agent, { escalate: false });
  await curfew.untilOperation(operation, ({ steps }) => steps[2].detail?.includes("Waiting for its answer"));
  skipAhead(4 * MINUTE);
  const { status, steps } = await ended(operation);
  expect([status, steps[2].detail]).toEqual([
    "succeeded",
    expect.stringContaining("did not answer within 3 min"),
  ]);
});

test("a rate-limited agent sleeps until its limit has ended, and is then told to carry on", async () => {
  const agent = await recordingAgent(curfew, "limited");
  agent.write(
    prompt("Go"),
    apiError(`Claude AI usage limit reached|${Math.round((Date.now() + HOUR) / 1000)}`, "rate_limit", 429),
  );
  await until(async () => (await curfew.agent(agent)).alerts[0]?.until);
  const { operations } = await curfew.cli("hibernate", "limited", "--until-reset", "--yes");
  expect(operations.map(({ verb, status }) => `${verb} ${status}`)).toEqual([
    "hibernate succeeded",
    "wake scheduled",
  ]);
  skipAhead(HOUR + 2 * MINUTE);
  await expect
    .poll(async () => (await curfew.api(`/messages?agentId=${agent.id}`)).messages[0]?.text)
    .toContain("Carry on");
});

test("interrupt ends a turn or declines a question, presses nothing otherwise, and leaves the agent running", async () => {
  const [busy, asking] = await Promise.all([agentAt("runaway", "BUSY"), agentAt("curious", "MENU")]);
  for (const _ of [1, 2]) expect((await curfew.cli("interrupt", "runaway", "curious")).status).toBe(0);
  expect([
    curfew.logged(busy, "interrupted"),
    curfew.logged(asking, "chose"),
    curfew.logged(asking, "interrupted"),
  ]).toEqual([[true], ["No"], []]);
  expect(await curfew.phases([busy, asking])).toEqual(["running", "running"]);
});

test("--after-turn waits for the turn, and can be cancelled or hurried", async () => {
  const agent = await agentAt("patient", "BUSY");
  const waiting = async () =>
    curfew.untilOperation(
      await curfew.request("hibernate", agent, { afterTurn: true }),
      ({ status }) => status === "blocked",
    );
  await curfew.api(`/operations/${(await waiting()).id}/cancel`, {});
  const second = await waiting();
  expect([second.steps[1].needsPerson, curfew.logged(agent, "interrupted")]).toEqual([false, []]);
  await curfew.type(agent, "Escape");
  expect((await ended(second)).steps[1].detail).toBe("Its turn is over.");

  await curfew.perform("wake", agent);
  await curfew.type(agent, "-l", "BUSY");
  await curfew.type(agent, "Enter");
  await curfew.untilActivity(agent, "working");
  const third = await waiting();
  expect((await curfew.request("hibernate", agent)).id).toBe(third.id);
  expect((await ended(third)).receipt.wasMidTurn).toBe(true);
});

test("--after-turn lets a loop finish its round", async () => {
  const directory = curfew.directory();
  const cli = curfew.program(
    "codex",
    'echo began >>"$PWD.rounds"; while [ ! -e "$PWD.go" ]; do sleep 0.1; done; rm "$PWD.go"; echo ended >>"$PWD.rounds"',
  );
  const agent = await curfew.spawn("ralph", looping(`${cli} exec work`), { cwd: directory });
  await until(() => fs.existsSync(`${directory}.rounds`));
  const operation = await curfew.request("kill", agent, { afterTurn: true });
  await curfew.untilOperation(operation, ({ steps }) => steps[1].detail?.includes("end of this round"));
  fs.writeFileSync(`${directory}.go`, "");
  expect([(await ended(operation)).status, pidsIn(directory)]).toEqual(["succeeded", []]);
  expect(fs.readFileSync(`${directory}.rounds`, "utf8")).toMatch(/^began\nended\n/);
});
