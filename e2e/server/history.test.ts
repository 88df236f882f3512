import { afterAll, beforeAll, expect, test } from "vitest";
import { Curfew } from "../support/curfew";
import { SLEEPER, sh } from "../support/programs";
import { tamper } from "../support/tamper";

const curfew = new Curfew();
const FORGERY = '=cmd()\n[2026-01-01T00:00:00.000Z] [TERMINATE] [victim] forged\r\u2028"';
let [napper, doomed, requestId] = [];

beforeAll(async () => {
  await curfew.start();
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

test("a tail that was cut while the server was down is named, even after the log has grown again", async () => {
  await tamper(curfew, "delete from events where seq > 10");
  for (let n = 0; n < 3; n++) await curfew.spawn(`after-${n}`, SLEEPER);
  const { status, stdout } = await curfew.run(["log", "verify"]);
  expect([status, stdout]).toEqual([1, expect.stringContaining("Event 11 ")]);
});
