import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { holdsStill, pidsIn, until, untilCounting } from "../support/processes";
import { COUNTER, SLEEPER, sh } from "../support/programs";

const curfew = new Curfew();
beforeAll(() => startInProcess(curfew));
afterEach(() =>
  curfew.cli(
    "stop-all",
    "--force",
    "--include-services",
    "--include-protected",
    "--yes",
    "--reason",
    "next test",
  ),
);
afterAll(() => curfew.close());

const spawnError = async (fields = {}) =>
  (await curfew.api("/agents", { name: "newcomer", command: SLEEPER, cwd: curfew.directory(), ...fields }))
    .error?.message;

test("in a batch, one agent's uncommitted work blocks only that agent, and each has its own result", async () => {
  const agents = [
    await curfew.spawn("a", SLEEPER),
    await curfew.spawn("dirty", SLEEPER, { cwd: curfew.repository({ dirty: true }) }),
    await curfew.spawn("c", SLEEPER, { cwd: curfew.repository() }),
  ];
  const { status, operations, batchId } = await curfew.cli("kill", "a", "dirty", "c", "--yes");
  expect([status, ...operations.map((operation) => operation.status)]).toEqual([
    3,
    "succeeded",
    "blocked",
    "succeeded",
  ]);
  expect(agents.map(({ directory }) => pidsIn(directory).length)).toEqual([0, 1, 0]);
  expect((await curfew.api(`/operations?batchId=${batchId}`)).operations).toHaveLength(3);
});

test("waking a batch brings back exactly the agents that it hibernated", async () => {
  const [earlier, first, second, again] = await Promise.all(
    ["earlier", "first", "second", "again"].map((name) => curfew.spawn(name, SLEEPER)),
  );
  await curfew.perform("hibernate", earlier);
  const { batchId } = await curfew.cli("hibernate", "earlier", "first", "second", "again", "--yes");
  await curfew.perform("wake", again);
  await curfew.perform("hibernate", again);
  expect((await curfew.cli("kill", batchId, "--yes")).error.code).toBe("INVALID_ARGUMENT");
  await curfew.cli("wake", batchId);
  expect(await curfew.phases([earlier, first, second, again])).toEqual([
    "hibernated",
    "running",
    "running",
    "hibernated",
  ]);
});

test("stop all is graceful, covers every workspace, and spares services and protected agents unless asked", async () => {
  const agents = [
    await curfew.spawn("near", SLEEPER),
    await curfew.spawn("far", SLEEPER, { workspace: "far" }),
    await curfew.spawn("queue", SLEEPER, { kind: "service" }),
    await curfew.spawn("precious", SLEEPER, { protected: true, parent: "near" }),
  ];
  expect([
    (await curfew.cli("stop-all")).status,
    (await curfew.cli("stop-all", "--dry-run")).impact.agents.length,
  ]).toEqual([2, 2]);
  const { status, operations, spared } = await curfew.cli("stop-all", "--yes");
  expect([status, operations.map(({ verb }) => verb), spared.map(({ name }) => name)]).toEqual([
    0,
    ["kill", "kill"],
    ["queue", "precious"],
  ]);
  expect(agents.map(({ directory }) => pidsIn(directory).length)).toEqual([0, 0, 1, 1]);
  expect((await curfew.cli("stop-all", "--force", "--include-services", "--yes")).error.message).toContain(
    "needs a reason",
  );
  await curfew.cli("stop-all", "--include-services", "--yes");
  expect(await curfew.phases(agents.slice(2))).toEqual(["terminated", "running"]);
});

test("stop all ends what an exited agent left, and not an agent that started after its preview", async () => {
  const gone = await curfew.spawn("gone", sh("setsid sleep 180 & sleep 1"));
  await until(async () => (await curfew.agent(gone)).survivors);
  const shown = (await curfew.cli("stop-all", "--dry-run")).impact.agents.map(({ agent }) => agent.id);
  const late = await curfew.spawn("late", SLEEPER);
  const { operations, spared } = await curfew.api("/fleet/stop", { shown });
  await curfew.untilOperation(operations[0]);
  expect([pidsIn(gone.directory), pidsIn(late.directory).length, spared[0].name]).toEqual([[], 1, "late"]);
  expect((await curfew.cli("stop-all", "--workspace", "defualt", "--yes")).error.code).toBe("NOT_FOUND");
});

test("a person's pause takes over from an agent's and from the brake, and an agent cannot shelter its child", async () => {
  const parent = await curfew.caller("parent");
  expect(
    (await parent.api("/agents", { name: "sheltered", command: SLEEPER, protected: true })).httpStatus,
  ).toBe(403);
  const [child, other] = [
    await curfew.spawn("child", SLEEPER, { parent: parent.id }),
    await curfew.spawn("other", SLEEPER),
  ];
  await curfew.untilOperation((await parent.ask("pause", [child])).operations[0]);
  await curfew.perform("pause", child);
  expect((await parent.ask("unpause", [child])).operations[0].status).toBe("awaiting-approval");

  await curfew.cli("pause-all");
  await curfew.perform("pause", other);
  // Pulled again before the first lifting is over.
  await curfew.api("/fleet/unpause", {});
  await curfew.api("/fleet/pause", {});
  await until(async () => (await curfew.cli("unpause-all")).status === 0);
  expect(await curfew.phases([parent, child, other])).toEqual(["running", "paused", "paused"]);
});

test("pausing an issue holds new agents on it, and on no other, until it is unpaused", async () => {
  await curfew.spawn("worker", SLEEPER, { issue: "WEB-1" });
  await curfew.cli("pause", "web-1");
  expect([
    await spawnError({ issue: "web-1" }),
    await spawnError({ name: "other", issue: "WEB-12" }),
  ]).toEqual([expect.stringContaining("was paused"), undefined]);
  await curfew.cli("unpause", "WEB-1");
  expect(await spawnError({ issue: "web-1" })).toBeUndefined();
});

test("pause all stops everything without approval, holds spawns and wakes across a restart, and lifts only its own pause", async () => {
  await curfew.start();
  const operator = await curfew.person("omar", "operator");
  const [counting, service] = [
    await curfew.spawn("counting", COUNTER),
    await curfew.spawn("service", COUNTER, { kind: "service", protected: true, backend: "process" }),
  ];
  const [paused, asleep] = [await curfew.spawn("paused", SLEEPER), await curfew.spawn("asleep", SLEEPER)];
  await Promise.all([
    curfew.perform("pause", paused),
    curfew.perform("hibernate", asleep),
    untilCounting(service.directory),
  ]);

  const [braked, ...racers] = await Promise.all([
    operator.cli("pause-all", "--reason", "leaked key"),
    ...[1, 2, 3].map((n) => curfew.cli("spawn", `racer-${n}`, "--cwd", curfew.directory(), "--", ...SLEEPER)),
  ]);
  expect([braked.status, braked.requestId]).toEqual([0, null]);
  for (const { agent, error } of racers)
    expect(agent ? (await curfew.agent(agent)).phase : error.code).toMatch(/paused|FAILED_PRECONDITION/);
  await curfew.stop("SIGKILL");
  await startInProcess(curfew);
  expect([await holdsStill(counting.directory), await holdsStill(service.directory)]).toEqual([true, true]);
  expect([await spawnError(), (await curfew.cli("wake", "asleep")).error.message]).toEqual(
    Array(2).fill(expect.stringContaining("paused by omar (leaked key)")),
  );

  expect((await operator.cli("unpause-all")).status).toBe(0);
  await Promise.all([counting, service].map(({ directory }) => untilCounting(directory)));
  expect([...(await curfew.phases([paused, asleep])), await spawnError()]).toEqual([
    "paused",
    "hibernated",
    undefined,
  ]);

  const { requestId, operations } = await operator.cli("stop-all", "--yes", "--no-wait");
  expect([
    (await curfew.api("/requests")).requests.map(({ id }) => id),
    new Set(operations.map(({ status }) => status)),
  ]).toEqual([[requestId], new Set(["awaiting-approval"])]);
});
