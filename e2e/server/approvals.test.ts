import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { isAlive, pidsIn, signal, until, untilCounting } from "../support/processes";
import { COUNTER, SLEEPER, sh } from "../support/programs";
import { CurfewWithClaude } from "../support/stand-in";

const curfew = new CurfewWithClaude({ limits: "silence: 3s" });
let [admin, omar, dana, lee, kim] = [];

beforeAll(async () => {
  await curfew.start();
  admin = curfew.as(curfew.token);
  omar = await curfew.person("omar", "operator");
  [dana, lee, kim] = [
    await curfew.person("dana", "approver"),
    await curfew.person("lee", "approver"),
    await curfew.person("kim", "approver"),
  ];
});
afterAll(() => curfew.close());

const decide = (person, decision: string, { requestId }, body = {}) =>
  person.api(`/requests/${requestId}/${decision}`, body);
const requestOf = async ({ requestId }) => (await curfew.api(`/requests/${requestId}`)).request;
const logOf = async ({ requestId }) =>
  (await curfew.api(`/log?request=${requestId}&limit=1000`)).events.reverse();
const outcomeOf = async ({ operations }) => (await curfew.untilOperation(operations[0])).status;

async function sleeperIn(workspace: string, settings = {}, name = "agent") {
  expect((await curfew.api("/workspaces", { name: workspace, ...settings })).error).toBeUndefined();
  return curfew.spawn(name, SLEEPER, { workspace });
}

test("a waiting kill says whom it waits for, touches nothing across a restart, and ends once approved", async () => {
  const agent = await curfew.spawn("counting", COUNTER);
  const waiting = omar.cli("kill", "counting", "--yes", "--reason", "looping");
  const request = await until(async () => (await dana.api("/requests")).requests[0]);
  expect(request).toMatchObject({
    status: "pending",
    verb: "kill",
    reason: "looping",
    actor: { name: "omar" },
    targets: [{ id: agent.id }],
  });
  expect(Date.parse(request.expiresAt) - Date.parse(request.createdAt)).toBe(30 * 60_000);
  await curfew.stop("SIGKILL");
  await curfew.start();
  await untilCounting(agent.directory);
  expect(await curfew.agent(agent)).toMatchObject({
    phase: "running",
    operationId: null,
    request: { id: request.id },
  });

  expect((await dana.cli("approve", request.id, "--comment", "go")).request.status).toBe("approved");
  const { status, stderr, operations, requestId } = await waiting;
  expect([status, requestId, pidsIn(agent.directory)]).toEqual([0, request.id, []]);
  expect(stderr).toMatch(/Waiting for one of dana, kim, lee/);
  expect(operations[0].approval).toMatchObject({
    kind: "review",
    reviewers: [{ name: "dana" }],
    reason: "go",
  });
});

test("two approvals and a rejection that arrive together make one decision, and at most one execution", async () => {
  for (const [round, order] of [
    [dana, lee, kim],
    [kim, dana, lee],
    [lee, kim, dana],
  ].entries()) {
    const agent = await curfew.spawn(`raced-${round}`, SLEEPER);
    const batch = await omar.ask("force-kill", [agent]);
    const answers = await Promise.all(
      order.map((person) => decide(person, person === kim ? "reject" : "approve", batch)),
    );
    expect(answers.map(({ httpStatus }) => httpStatus).sort()).toEqual([200, 412, 412]);
    const isApproved = answers.find(({ request }) => request).request.status === "approved";
    expect([await outcomeOf(batch), pidsIn(agent.directory).length]).toEqual(
      isApproved ? ["succeeded", 0] : ["rejected", 1],
    );
    const log = await logOf(batch);
    const count = (pattern) => log.filter(({ type }) => pattern.test(type)).length;
    expect([
      count(/^request\.(approved|rejected)/),
      count(/agent\.terminated/),
      log.filter(({ outcome }) => outcome).length,
    ]).toEqual([1, Number(isApproved), 1]);
  }
});

test("a request is reminded of at a half and three quarters, then expires, and cannot be approved", async () => {
  const agent = await sleeperIn("hasty", { rules: { kill: { quorum: 1, timeLimit: "8s" } } });
  const batch = await omar.ask("kill", [agent]);
  expect(await outcomeOf(batch)).toBe("expired");
  const { createdAt, status } = await requestOf(batch);
  const ages = (await logOf(batch))
    .filter(({ type }) => type === "request.reminded")
    .map(({ at }) => Date.parse(at) - Date.parse(createdAt));
  expect([status, ages.length, ages[0] >= 4000, ages[1] >= 6000]).toEqual(["expired", 2, true, true]);
  expect((await decide(dana, "approve", batch)).error.message).toContain("already expired");
  expect(pidsIn(agent.directory)).toHaveLength(1);
});

test("a request whose agent was replaced by a namesake, or woken into a new run, expires and kills nothing", async () => {
  const [replaced, woken] = [await curfew.spawn("twin", SLEEPER), await curfew.spawn("dozing", SLEEPER)];
  const batches = [await omar.ask("kill", [replaced]), await omar.ask("kill", [woken])];
  signal(pidsIn(replaced.directory)[0], "SIGKILL");
  await until(async () => (await curfew.agent(replaced)).phase === "exited");
  const namesake = await curfew.spawn("twin", SLEEPER);
  await curfew.perform("hibernate", woken);
  await curfew.perform("wake", woken);
  for (const batch of batches) {
    expect((await decide(dana, "approve", batch)).error.code).toBe("FAILED_PRECONDITION");
    expect([(await requestOf(batch)).status, await outcomeOf(batch)]).toEqual(["expired", "expired"]);
  }
  expect([namesake, woken].map(({ directory }) => pidsIn(directory).length)).toEqual([1, 1]);
});

test("a batch is one request, which covers later children and leaves out a target that was started again", async () => {
  const [parent, restarted] = [
    await curfew.spawn("parent", SLEEPER),
    await curfew.spawn("restarted", SLEEPER),
  ];
  const batch = await omar.ask("kill", [parent, restarted]);
  expect((await omar.ask("kill", [restarted, parent])).requestId).toBe(batch.requestId);
  const child = await curfew.spawn("late", SLEEPER, { parent: parent.id });
  await curfew.perform("hibernate", restarted);
  await curfew.perform("wake", restarted);
  expect(
    (await dana.api(`/requests/${batch.requestId}/impact`)).impact.agents.map(({ agent }) => agent.name),
  ).toEqual(["parent", "late"]);
  await decide(dana, "approve", batch);
  await outcomeOf(batch);
  expect(await curfew.phases([parent, child, restarted])).toEqual(["terminated", "terminated", "running"]);
  expect((await curfew.operation(batch.operations[1])).status).toBe("expired");
});

test("a subtree that grew into another workspace is not covered", async () => {
  const parent = await curfew.spawn("spreading", SLEEPER);
  const batch = await omar.ask("kill", [parent]);
  const child = await curfew.spawn("abroad", SLEEPER, { parent: parent.id, workspace: "elsewhere" });
  expect((await decide(dana, "approve", batch)).error.message).toContain("workspace elsewhere");
  expect([await outcomeOf(batch), ...(await curfew.phases([parent, child]))]).toEqual([
    "expired",
    "running",
    "running",
  ]);
});

test("a standing approval that covered a part of a request must still hold when it is approved", async () => {
  const [here, there] = [
    await curfew.spawn("here", SLEEPER),
    await sleeperIn("covered", { managers: ["lee"] }),
  ];
  const { standingApproval } = await curfew.api("/standing-approvals", {
    holder: "person",
    who: "omar",
    verbs: ["kill"],
    workspace: "covered",
    reason: "on call",
  });
  const batch = await omar.ask("kill", [here, there]);
  await curfew.api(`DELETE /standing-approvals/${standingApproval.id}`);
  expect((await decide(dana, "approve", batch)).error.message).toContain("workspace covered");
  expect(await curfew.phases([here, there])).toEqual(["running", "running"]);
});

test("an agent that another kill is already seeing to still needs its own approvers", async () => {
  await curfew.api("/workspaces", { name: "prod", managers: ["lee"] });
  const blocked = await curfew.spawn("blocked", SLEEPER, {
    workspace: "prod",
    cwd: curfew.repository({ dirty: true }),
  });
  const first = await omar.ask("kill", [blocked]);
  await decide(lee, "approve", first);
  await outcomeOf(first);
  const second = await omar.ask("kill", [blocked, await curfew.spawn("other", SLEEPER)]);
  expect((await decide(dana, "approve", second)).request).toMatchObject({
    status: "pending",
    waitingFor: "lee",
  });
  await decide(lee, "reject", second);
  const { events } = await curfew.api("/log?view=decisions&agent=other");
  expect(events.map(({ type, actor }) => `${type} ${actor.name}`)).toEqual([
    "request.rejected lee",
    "request.reviewed dana",
  ]);
});

test("when a request's only approver loses the role, others step in", async () => {
  await curfew.person("max", "approver");
  const batch = await omar.ask("kill", [await sleeperIn("orphaned", { managers: ["max"] })]);
  await curfew.api("PATCH /users/max", { role: "viewer" });
  await decide(dana, "approve", batch);
  expect(await outcomeOf(batch)).toBe("succeeded");
});

test("a quorum counts each of its approvers once, and never the requester, an outsider or someone who was removed", async () => {
  const ana = await curfew.person("ana", "approver");
  const agent = await sleeperIn("strict", {
    rules: { kill: { quorum: 2, approvers: ["dana", "lee", "kim", "ana"] } },
  });
  const batch = await kim.ask("kill", [agent]);
  await decide(ana, "approve", batch);
  const refusals = [
    await decide(kim, "approve", batch),
    await decide(admin, "approve", batch),
    await decide(ana, "approve", batch),
  ];
  expect(refusals.map(({ error }) => error.message)).toEqual([
    "Nobody may review their own request.",
    "You are not one of its approvers.",
    "You have already reviewed it.",
  ]);
  expect((await logOf(batch)).filter(({ type }) => type === "call.refused")).toHaveLength(3);
  await curfew.api("DELETE /users/ana");
  expect((await decide(dana, "approve", batch)).request).toMatchObject({
    status: "pending",
    waitingFor: "lee",
  });
  expect((await curfew.operation(batch.operations[0])).steps[0].detail).toBe("Waiting for lee.");
  await decide(lee, "approve", batch);
  expect(
    (await curfew.untilOperation(batch.operations[0])).approval.reviewers.map(({ name }) => name),
  ).toEqual(["dana", "lee"]);
});

test.each([
  [{ rules: { kill: { quorum: 9 } } }, "Nobody could satisfy"],
  [{ rules: { kill: { quorum: 2, approvers: ["dana", "DANA"] } } }, "Nobody could satisfy"],
  [{ managers: ["dana"], rules: { hibernate: { quorum: 2 } } }, "Nobody could satisfy"],
  [{ managers: ["omar"] }, "cannot approve"],
  [{ rules: { kill: { quorum: 1, timeLimit: "30" } } }, "with a unit"],
])("the rule %j is refused when it is saved", async (settings, cause) => {
  expect((await curfew.api("/workspaces", { name: "refused", ...settings })).error.message).toContain(cause);
  expect((await curfew.api("/workspaces")).workspaces.map(({ name }) => name)).not.toContain("refused");
});

test("only the requester or an admin cancels, and an override needs a reason and is flagged", async () => {
  const agent = await curfew.spawn("contested", SLEEPER);
  const first = await omar.ask("kill", [agent]);
  expect((await decide(dana, "cancel", first)).httpStatus).toBe(403);
  expect((await omar.cli("requests", "cancel", first.requestId)).request.status).toBe("cancelled");

  const second = await admin.ask("kill", [agent]);
  expect((await decide(admin, "override", second, { reason: " " })).httpStatus).toBe(400);
  await admin.cli("approve", second.requestId, "--override", "--reason", "nobody is awake");
  expect([await outcomeOf(first), await outcomeOf(second)]).toEqual(["cancelled", "succeeded"]);
  expect((await logOf(second)).find(({ type }) => type === "request.overridden").reason).toBe(
    "nobody is awake",
  );
});

test("a person's pause never waits, whatever the rule, and a pending kill does not hold it up", async () => {
  const agent = await sleeperIn("guarded", { rules: { pause: { quorum: 2 }, unpause: { quorum: 1 } } });
  await omar.ask("kill", [agent]);
  expect(await outcomeOf(await omar.ask("pause", [agent]))).toBe("succeeded");
  expect((await omar.cli("unpause", agent.id, "--no-wait")).status).toBe(3);
});

test("where force has the stricter rule, escalating opens a request of its own", async () => {
  await curfew.api("/workspaces", { name: "gentle", rules: { kill: { quorum: 0 } } });
  const agent = await curfew.claude("mute", { quirks: "mute", workspace: "gentle" });
  const kill = await omar.ask("kill", [agent]);
  expect(kill.requestId).toBeNull();
  const { id: requestId, verb } = await until(async () => (await curfew.agent(agent)).request);
  expect([verb, pidsIn(agent.directory).length > 0]).toEqual(["force-kill", true]);
  await decide(dana, "approve", { requestId });
  await until(async () => (await curfew.agent(agent)).phase === "terminated");
  expect((await curfew.operation(kill.operations[0])).status).toBe("superseded");
});

describe("an agent's request", () => {
  test("waits for a person for a stranger or a person's gate, and the agent can neither approve nor see others'", async () => {
    const asker = await curfew.caller("asker");
    const [stranger, child] = [
      await curfew.spawn("stranger", SLEEPER),
      await curfew.spawn("held", SLEEPER, { parent: asker.id }),
    ];
    await curfew.perform("pause", child);
    const batches = [await asker.ask("pause", [stranger]), await asker.ask("unpause", [child])];
    expect(batches.map(({ operations }) => operations[0].status)).toEqual([
      "awaiting-approval",
      "awaiting-approval",
    ]);
    expect((await curfew.agent(stranger)).gate).toBeNull();
    expect((await decide(asker, "approve", batches[0])).httpStatus).toBe(403);
    expect((await asker.api("/requests")).requests).toHaveLength(2);
  });

  test("needs a manager from each side to reach another workspace", async () => {
    await curfew.api("/workspaces", { name: "west", managers: ["dana"] });
    const target = await sleeperIn("east", { managers: ["lee"] });
    const asker = await curfew.caller("envoy", { workspace: "west" });
    await curfew.api("/standing-approvals", {
      holder: "agent",
      who: asker.id,
      verbs: ["kill"],
      reason: "trusted",
    });
    const batch = await asker.ask("kill", [target]);
    expect((await decide(kim, "approve", batch)).httpStatus).toBe(403);
    expect((await decide(lee, "approve", batch)).request).toMatchObject({
      status: "pending",
      waitingFor: "dana",
    });
    await decide(dana, "approve", batch);
    expect(await outcomeOf(batch)).toBe("succeeded");
  });

  test("from inside an adopted agent is that agent's, though it has no token", async () => {
    const stranger = await curfew.spawn("bystander", SLEEPER);
    const script = `until [ -e go ]; do sleep 0.1; done; "${process.execPath}" "${curfew.bin}" kill bystander --yes --no-wait; sleep 120`;
    const directory = await curfew.session("outsider", ["timeout", "180", ...sh(script)]);
    const adopted = await curfew.adopt("outsider");
    await until(async () => (await curfew.agent(adopted)).vitals?.processCount);
    curfew.git(directory, "init", "go");
    const { id: requestId } = await until(async () => (await curfew.agent(stranger)).request);
    expect((await requestOf({ requestId })).actor).toMatchObject({ type: "agent", id: adopted.id });
  });

  test("is covered by a standing approval only within its verbs and time, and the default one can be revoked", async () => {
    const janitor = await curfew.caller("janitor");
    const [first, second] = [await curfew.spawn("first", SLEEPER), await curfew.spawn("second", SLEEPER)];
    const [pid] = pidsIn(second.directory);
    const { standingApproval } = await curfew.api("/standing-approvals", {
      holder: "agent",
      who: "janitor",
      verbs: ["force-kill"],
      expiresIn: "3s",
      reason: "tidies up",
    });
    const covered = await janitor.ask("force-kill", [first]);
    expect(covered.operations[0].approval).toMatchObject({
      kind: "standing",
      standingIds: [standingApproval.id],
    });
    expect((await janitor.ask("hibernate", [second])).requestId).not.toBeNull();
    await until(() => Date.now() > Date.parse(standingApproval.expiresAt));
    expect([(await janitor.ask("force-kill", [second])).operations[0].status, isAlive(pid)]).toEqual([
      "awaiting-approval",
      true,
    ]);
    await curfew.api("DELETE /standing-approvals/standing_default");
    expect((await janitor.ask("kill", [janitor])).operations[0].status).toBe("awaiting-approval");
  });
});
