import fs from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { pidsIn, until } from "../support/processes";
import { SLEEPER, sh } from "../support/programs";

const curfew = new Curfew();
beforeAll(() => startInProcess(curfew));
afterAll(() => curfew.close());

test("a kill takes the subtree across backends, children first, and spares and names the protected", async () => {
  const root = await curfew.spawn("root", SLEEPER);
  const child = await curfew.spawn("child", SLEEPER, { parent: "root", backend: "process" });
  const grandchild = await curfew.spawn("grandchild", SLEEPER, { parent: "child" });
  const guarded = await curfew.spawn("guarded", SLEEPER, { parent: "root", protected: true });
  const { operations } = await curfew.cli("kill", "root", "--yes");
  expect(await curfew.phases([root, child, grandchild, guarded])).toEqual([
    "terminated",
    "terminated",
    "terminated",
    "running",
  ]);
  expect(operations[0].receipt.warnings).toEqual(["The agent guarded was spared, because it is protected."]);
  const { events } = await curfew.cli("log", "--type", "agent.terminated");
  expect(events.map(({ agentName }) => agentName)).toEqual(["root", "child", "grandchild"]);
});

test("a blocked child blocks its parent, nothing is spawned meanwhile, and continuing the parent ends both", async () => {
  const parent = await curfew.spawn("parent", SLEEPER);
  const child = await curfew.spawn("messy", SLEEPER, {
    parent: "parent",
    cwd: curfew.repository({ dirty: true }),
  });
  const { status, operations } = await curfew.cli("kill", "parent", "--yes");
  expect([status, ...operations.map((operation) => operation.status)]).toEqual([3, "blocked", "blocked"]);
  await expect(curfew.spawn("latecomer", SLEEPER, { parent: "parent" })).rejects.toThrow("under way");
  expect((await curfew.cli("operations", "continue", operations[0].id)).status).toBe(0);
  expect(await curfew.phases([parent, child])).toEqual(["terminated", "terminated"]);
});

test("wake and unpause bring back exactly the set that was stopped", async () => {
  const lead = await curfew.spawn("lead", SLEEPER);
  const [along, earlier] = [
    await curfew.spawn("along", SLEEPER, { parent: "lead" }),
    await curfew.spawn("earlier", SLEEPER, { parent: "lead" }),
  ];
  await curfew.cli("pause", "earlier");
  await curfew.cli("pause", "lead");
  await curfew.cli("unpause", "lead");
  expect(await curfew.phases([lead, along, earlier])).toEqual(["running", "running", "paused"]);
  await curfew.cli("unpause", "earlier");
  await curfew.cli("hibernate", "earlier", "--yes");
  await curfew.cli("hibernate", "lead", "--yes");
  await curfew.cli("wake", "lead");
  expect(await curfew.phases([lead, along, earlier])).toEqual(["running", "running", "hibernated"]);
});

test("killing issue-123 ends that issue's four agents, and not the agent of ISSUE-1234", async () => {
  const agents = [];
  for (const [n, issue] of ["ISSUE-123", "ISSUE-123", "issue-123", "Issue-123", "ISSUE-1234"].entries())
    agents.push(await curfew.spawn(`worker-${n}`, SLEEPER, { issue }));
  expect((await curfew.cli("kill", "issue-123", "--yes")).operations).toHaveLength(4);
  expect(agents.map(({ directory }) => pidsIn(directory).length)).toEqual([0, 0, 0, 0, 1]);
  expect(await curfew.phases(agents)).toEqual([...Array(4).fill("terminated"), "running"]);
});

test.each([[[]], [["--force", "--reason", "runaway"]]])(
  "a three-level tree whose root keeps spawning is killed with nothing left %j",
  async (flags) => {
    const name = `breeder${flags.length}`;
    const child = `curfew spawn "$0-below" -- sleep 180; exec sleep 180`;
    const root = await curfew.spawn(
      name,
      sh(`for n in $(seq 60); do curfew spawn ${name}-$n -- sh -c '${child}' ${name}-$n; done; sleep 120`),
    );
    const family = async () =>
      (await curfew.api("/agents?all=true")).agents.filter((agent) => agent.name.startsWith(name));
    await until(async () => (await family()).filter((agent) => agent.name.endsWith("-below")).length >= 2);

    const { status, operations } = await curfew.cli("kill", name, "--yes", ...flags);
    const members = await family();
    expect([status, pidsIn(root.directory), new Set(members.map(({ phase }) => phase))]).toEqual([
      0,
      [],
      new Set(["terminated"]),
    ]);
    expect(operations[0].receipt.descendants.map(({ agentId }) => agentId).sort()).toEqual(
      members
        .slice(1)
        .map(({ id }) => id)
        .sort(),
    );
  },
);

test("a real agent's own `curfew kill` of a stranger waits for a person", async () => {
  const stranger = await curfew.spawn("stranger", SLEEPER);
  const asker = await curfew.spawn("asker", sh('curfew kill stranger --yes; echo "status $?"; sleep 180'));
  await curfew.untilPrinted(asker, "needs approval");
  expect(pidsIn(stranger.directory)).toHaveLength(1);
  await curfew.cli("approve", (await curfew.cli("requests")).requests[0].id);
  await curfew.untilPrinted(asker, "status 0");
  expect(pidsIn(stranger.directory)).toEqual([]);
});

test("status shows children and timeline, and a slip gets a suggestion but kills nothing", async () => {
  const parent = await curfew.spawn("fix-auth", SLEEPER);
  await curfew.spawn("fix-auth-review", SLEEPER, { parent: parent.id });
  expect((await curfew.run(["status", "fix-auth"])).stdout).toMatch(
    /CHILD.*\nfix-auth-review[\s\S]*agent\.spawned/,
  );
  expect((await curfew.cli("kill", "fix-atuh", "--yes")).error.hint).toContain('Did you mean "fix-auth"');
  expect(pidsIn(parent.directory)).toHaveLength(1);
});

test("the nearest curfew.yaml chooses the workspace, and --workspace wins over it", async () => {
  const cwd = curfew.directory();
  fs.writeFileSync(`${cwd}/curfew.yaml`, "workspace: shop\n");
  fs.mkdirSync(`${cwd}/deep`);
  const spawn = async (...flags) =>
    JSON.parse(
      (await curfew.run(["spawn", "placed", "--json", ...flags, "--", ...SLEEPER], { cwd: `${cwd}/deep` }))
        .stdout,
    ).agent;
  expect([(await spawn()).workspace, (await spawn("--workspace", "lab")).workspace]).toEqual(["shop", "lab"]);
  expect((await curfew.cli("kill", "placed", "--yes")).error.message).toMatch(/several workspaces/);
});

test("an agent spawns a child and kills itself, with the curfew on its PATH", async () => {
  const agent = await curfew.spawn(
    "selfish",
    sh("curfew spawn offspring -- sleep 180 && curfew kill --yes; sleep 180"),
  );
  await expect.poll(async () => (await curfew.agent(agent)).phase, { timeout: 40_000 }).toBe("terminated");
  expect((await curfew.cli("status", "offspring")).agent).toMatchObject({
    parentId: agent.id,
    phase: "terminated",
  });
  await until(() => pidsIn(agent.directory).length === 0);
  const request = (await curfew.events(agent)).find(({ type }) => type === "operation.requested");
  expect(request.actor).toEqual({ type: "agent", id: agent.id, name: "selfish" });
});

test("an agent's token reaches no other backend, log or sign-in, and ends with it", async () => {
  const agent = await curfew.caller("confined");
  const attempts = [
    ["/agents", { name: "x", command: SLEEPER, backend: "process" }],
    ["/sign-in-links", {}],
    ["/log"],
  ];
  for (const [route, body] of attempts)
    expect((await curfew.api(route, body, agent.token)).error.code).toBe("PERMISSION_DENIED");
  await curfew.perform("force-kill", agent);
  expect((await curfew.api("/agents", undefined, agent.token)).httpStatus).toBe(401);
});

test("a parent waits for a child that another request is killing, and does not go on unasked if that child is paused instead", async () => {
  const parent = await curfew.spawn("patient", SLEEPER);
  const child = await curfew.spawn("stuck", SLEEPER, {
    parent: "patient",
    cwd: curfew.repository({ dirty: true }),
  });
  await curfew.perform("kill", child);
  const operation = await curfew.perform("kill", parent);
  expect(operation.status).toBe("blocked");
  await curfew.perform("pause", child);
  await curfew.untilOperation(operation, ({ steps }) => steps[1].detail?.includes("was not stopped"));
  const { summary, receipt } = (await curfew.cli("operations", "continue", operation.id)).operation;
  expect([summary, receipt.warnings]).toEqual([
    expect.not.stringContaining("Nothing is left"),
    ["Its child stuck was not stopped."],
  ]);
});

test("a parent that could not be woken is refused before any child is hibernated", async () => {
  const parent = await curfew.spawn("rootless", SLEEPER);
  const child = await curfew.spawn("innocent", SLEEPER, { parent: "rootless" });
  fs.rmdirSync(parent.directory);
  expect((await curfew.cli("hibernate", "rootless", "--yes")).error.message).toMatch(
    /could not be started again/,
  );
  expect(await curfew.phases([parent, child])).toEqual(["running", "running"]);
});
