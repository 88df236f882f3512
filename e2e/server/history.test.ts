import fs from "node:fs";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { briefingFrom } from "@/lib/lifecycle/runs/handoff";
import { sumBy } from "@/lib/util/collections";
import { MINUTE, skipAhead } from "../support/clock";
import { Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { until } from "../support/processes";
import { SLEEPER, sh } from "../support/programs";
import { tamper } from "../support/tamper";

const curfew = new Curfew();
const FORGERY = '=cmd()\n[2026-01-01T00:00:00.000Z] [TERMINATE] [victim] forged\r\u2028"';
const STEERING = "\x1b]0;title\x07\x1b[2J\x9b2J\rover\u202e";
let [napper, doomed, requestId] = [];

beforeAll(async () => {
  await startInProcess(curfew);
  const omar = await curfew.person("omar", "operator");
  napper = await curfew.spawn("napper", sh("echo napping; sleep 180"));
  doomed = await curfew.spawn("a] [doomed", sh("echo sk-secret; sleep 180"));
  await Promise.all([curfew.untilPrinted(doomed, "sk-secret"), curfew.untilPrinted(napper, "napping")]);
  for (const verb of ["hibernate", "wake", "hibernate"])
    await curfew.untilOperation((await omar.ask(verb, [napper])).operations[0]);
  const rejected = await omar.ask("kill", [napper]);
  await curfew.api(`/requests/${rejected.requestId}/reject`, { comment: "keep it" });
  const batch = await omar.api("/operations", { verb: "kill", targets: [doomed.id], reason: FORGERY });
  ({ requestId } = batch);
  await curfew.api(`/requests/${requestId}/approve`, {});
  await curfew.untilOperation(batch.operations[0]);
});
afterAll(() => curfew.close());

const log = async (...args: string[]) => (await curfew.cli("log", ...args)).events.reverse();
const types = async (...args: string[]) => (await log(...args)).map(({ type }) => type);
const exported = async (format: string) => (await curfew.run(["log", "export", "--format", format])).stdout;
const stored = async () => {
  const backup = await fetch(`${curfew.url}/api/v1/backup`, {
    headers: { authorization: `Bearer ${curfew.token}` },
  });
  return String(gunzipSync(await backup.arrayBuffer()));
};

test("each common question is one command", async () => {
  expect((await log("--view", "spawns", "--since", "7d")).map(({ agentId }) => agentId)).toEqual([
    napper.id,
    doomed.id,
  ]);
  expect(await types("--view", "cycles")).toEqual(["agent.hibernated", "agent.woken", "agent.hibernated"]);
  expect(await types("--view", "decisions", "--since", "this month")).toEqual([
    "request.rejected",
    "request.approved",
  ]);
  expect(await types("--view", "decisions", "--until", "last month")).toEqual([]);
  expect(await types("--agent", "napper")).toEqual(
    expect.arrayContaining(["agent.spawned", "agent.woken", "request.rejected", "operation.rejected"]),
  );
  expect(new Set((await log("--actor", "OMAR")).map(({ actor }) => actor.name))).toEqual(new Set(["omar"]));

  const under = await log("--request", requestId);
  expect(under.map(({ type }) => type).filter((type) => !type.startsWith("step."))).toEqual([
    "operation.requested",
    "request.opened",
    "request.approved",
    "operation.approved",
    "agent.terminated",
    "operation.succeeded",
  ]);
  expect(under.every(({ actor, channel, operationId }) => actor.name && channel && operationId)).toBe(true);
});

test("an ambiguous date is refused with the cause", async () => {
  const { status, error } = await curfew.cli("log", "--since", "01/12/2026");
  expect([status, error.code, error.message]).toEqual([
    1,
    "INVALID_ARGUMENT",
    expect.stringContaining("ambiguous"),
  ]);
});

test.each([
  ["/log?since=today&until=7d", 400],
  ["/log?request=req_typo", 404],
  ["/log/export?until=9999-12-31", 400],
  ["/requests/%E0", 400],
])("the slip %s is refused, not answered with nothing", async (route, status) => {
  expect((await curfew.api(route)).httpStatus).toBe(status);
});

test("in an export, a reason can neither forge a line nor become a formula", async () => {
  const count = (await exported("jsonl"))
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line)).length;
  const lines = (await exported("text")).trimEnd().split(/[\n\r\u2028]/);
  expect(lines).toHaveLength(count);
  expect(
    lines.filter(
      (line) =>
        !/^\[[\d-]+T[\d:.]+Z\] \[(SPAWN|TERMINATE|HIBERNATE|WAKE|STATUS_CHANGE|FAILURE)\] \[[^\]]+\] [^[]+$/.test(
          line,
        ),
    ),
  ).toEqual([]);
  expect(lines.filter((line) => line.includes("[TERMINATE]"))).toHaveLength(1);
  const csv = await exported("csv");
  expect([csv.includes(`"'=cmd()`), /[,"]=cmd/.test(csv)]).toEqual([true, false]);
});

test("nothing that the command line prints can steer a terminal, and JSON keeps the text as it was", async () => {
  const agent = await curfew.spawn("steerer", SLEEPER);
  await curfew.api("/reports", { agent: agent.id, task: STEERING, openTasks: [STEERING] });
  await curfew.api("/operations", { verb: "unpause", targets: [agent.id], reason: STEERING });
  const formats = ["csv", "jsonl", "text"].map((format) => ["log", "export", "--format", format]);
  for (const args of [...formats, ["log"], ["log", "--json"], ["status", agent.id, "--json"]]) {
    const { stdout } = await curfew.run(args);
    expect([args, stdout.includes("title"), stdout.match(/[^\P{Cc}\n]|\u202e/gu)]).toEqual([
      args,
      true,
      null,
    ]);
  }
  expect(JSON.parse((await exported("jsonl")).split("\n")[0]).reason).toBe(STEERING);
});

test("a purge removes the screens of ended agents, spares one that can be woken, and leaves the chain whole", async () => {
  expect((await curfew.cli("log", "purge", "--before", "now")).status).toBe(2);
  expect((await curfew.cli("log", "purge", "--before", "now", "--dry-run")).purged.texts).toBe(1);
  expect(await curfew.screen(doomed)).toContain("sk-secret");
  await curfew.cli("log", "purge", "--before", "now", "--yes");
  expect([await curfew.screen(doomed), await curfew.screen(napper)]).toEqual([
    "",
    expect.stringContaining("napping"),
  ]);
  await curfew.cli("log", "purge", "--agent", "napper", "--yes");
  expect([await curfew.screen(napper), (await curfew.cli("log", "verify")).status]).toEqual(["", 0]);
});

test("tasks reach no event, and a purge takes them from the agent, its snapshot and kept answers", async () => {
  const [agent, other] = [await curfew.spawn("tasked", SLEEPER), await curfew.spawn("bystander", SLEEPER)];
  const report = ({ id }, task: string) =>
    curfew.api("/reports", { agent: id, task, openTasks: [task] }, curfew.token, { "Idempotency-Key": id });
  await report(agent, "rotate sk-task");
  const kept = await report(other, "harmless");
  const kill = await curfew.perform("kill", agent);
  expect(kill.steps[1].detail).toBe("1 open task: rotate sk-task.");
  await curfew.api(`/operations/${kill.id}/cancel`, {});
  await curfew.perform("hibernate", agent);
  await curfew.perform("kill", agent, { allowDirty: true });
  expect(await exported("jsonl")).not.toContain("sk-task");
  expect(await stored()).toContain("sk-task");

  const { purged } = await curfew.api("/log/purge", { agent: "tasked" });
  expect([purged.tasks, (await stored()).includes("sk-task")]).toEqual([1, false]);
  expect((await report(agent, "rotate sk-task")).error).toMatchObject({
    code: "CONFLICT",
    message: expect.stringContaining("purged"),
  });
  expect([await report(other, "harmless"), (await curfew.agent(other)).task]).toEqual([kept, "harmless"]);

  await curfew.api("/log/purge", { agent: "bystander" });
  expect((await curfew.perform("kill", other)).steps[1].detail).toBe("1 open task: (purged).");
});

test("a purge takes what still waited for an agent that exited, and the handoff that it left", async () => {
  const agent = await curfew.spawn("leaver", sh("exit 1"));
  await until(async () => (await curfew.agent(agent)).phase === "exited");
  const heir = await curfew.spawn("heir", SLEEPER);
  const file = `${curfew.home}/handoffs/${agent.id}/left.md`;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, "sk-left");
  // As earlier runs and version 0.1.0 would have left them.
  const message = (id: string, text: string, status: string) =>
    `('msg_${id}', '${id}', '{}', 'cli', '${text}', '${status}', now(), now())`;
  await tamper(
    curfew,
    `with t as (insert into texts values ('h', 'sk-left')),
      u as (insert into text_uses values ('h', '${agent.id}', now())),
      m as (insert into messages (id, agent_id, actor, channel, text, status, created_at, moved_at) values
        ${message(agent.id, "sk-left", "queued")}, ${message(heir.id, briefingFrom("sk-left"), "delivered")}),
      o as (insert into operations (id, batch_id, verb, agent_id, status, options, actor, channel, steps, receipt, created_at)
        values ('op_old', 'b', 'kill', '${agent.id}', 'cancelled', '{}', '{}', 'cli', '[{"detail": "1 open task: sk-left."}]', '{}', now())),
      w as (insert into webhooks (id, url, format, topics, secret) values ('w', 'http://127.0.0.1:1', 'json', '[]', ''))
    insert into deliveries (id, webhook_id, notice, status, created_at, due_at)
      values ('d', 'w', '{"operationId": "op_old", "text": "1 open task: sk-left."}', 'delivered', now(), now())`,
    startInProcess,
  );
  expect((await curfew.api("/log/purge", { agent: "leaver" })).purged).toMatchObject({ messages: 2 });
  expect([(await stored()).includes("sk-left"), fs.existsSync(file)]).toEqual([false, false]);
});

test("a flood of calls that come to nothing has a few events, however they vary, and each is counted", async () => {
  const flooder = await curfew.caller("flooder");
  const idle = [await curfew.spawn("idle-1", SLEEPER), await curfew.spawn("idle-2", SLEEPER)];
  const floods = {
    "call.refused": (n: number) => flooder.api("/users", { name: `user-${n}`, role: "admin" }),
    "operation.refused": (n: number) => flooder.api("/operations", { verb: "kill", targets: [`no-${n}`] }),
    "operation.failed": (n: number) =>
      flooder.api("/operations", { verb: "unpause", targets: idle.map(({ id }) => id), reason: `${n}` }),
    "request.repeated": () => flooder.ask("kill", idle),
    "stop-all.requested": () => flooder.api("/fleet/stop", { force: true, shown: [] }),
  };
  await flooder.ask("kill", idle);
  for (const call of Object.values(floods)) for (let n = 0; n < 30; n++) await call(n);
  const eventsOf = async (type: string) =>
    (await curfew.api(`/log?actor=flooder&type=${type}&limit=1000`)).events;
  const logged = await Promise.all(Object.keys(floods).map(async (type) => (await eventsOf(type)).length));
  // The third kind has an event for each of its two agents.
  expect(logged).toEqual([3, 10, 2 * 10, 3, 10]);
  skipAhead(10 * MINUTE);
  await expect
    .poll(async () => sumBy(await eventsOf("attempts.merged"), ({ data }) => data.count))
    .toBe(5 * 30 - (3 + 10 + 10 + 3 + 10));
});

test("a tail that was cut while the server was down is named, even after the log has grown again", async () => {
  await tamper(curfew, "delete from events where seq > 10", startInProcess);
  for (let n = 0; n < 3; n++) await curfew.spawn(`after-${n}`, SLEEPER);
  const { status, stdout } = await curfew.run(["log", "verify"]);
  expect([status, stdout]).toEqual([1, expect.stringContaining("Event 11 ")]);
});

test("a backup of that log says so, and so do its restore and the restored server", async () => {
  const copy = new Curfew({ template: false });
  onTestFinished(() => copy.close());
  const file = `${copy.root}/backup.jsonl.gz`;
  expect((await curfew.run(["backup", file])).stdout).toContain("does not verify");
  const { status, stdout } = await copy.run(["restore", file]);
  expect([status, stdout.includes("whole"), stdout]).toEqual([1, false, expect.stringMatching(/event 11 /i)]);
  await curfew.stop();
  await startInProcess(copy);
  expect((await copy.cli("log", "verify")).integrity).toMatchObject({ ok: false, firstBadSeq: 11 });
});
