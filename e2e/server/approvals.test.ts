import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { isSweepDue } from "@/lib/lifecycle/requests/sweep";
import { currentRuntime } from "@/lib/runtime/runtime";
import { HOUR, MINUTE, skipAhead } from "../support/clock";
import { startInProcess } from "../support/in-process";
import { isAlive, pidsIn, signal, until, untilCounting } from "../support/processes";
import { COUNTER, SLEEPER, sh } from "../support/programs";
import { signInForms } from "../support/sign-in";
import { CurfewWithClaude } from "../support/stand-in";

const curfew = new CurfewWithClaude({ limits: "silence: 3s" });
let [admin, omar, dana, lee, kim] = [];

beforeAll(async () => {
  // The first test needs the dashboard and the second a crash. The rest use the server that takes over.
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

test("a request says so while it waits for someone who has never signed in", async () => {
  const [nia, ravi] = [await curfew.person("nia", "approver"), await curfew.person("ravi", "approver")];
  const agent = await sleeperIn("deserted", { managers: ["nia", "ravi", "dana"] });
  await dana.api("/me");
  const note = "nia, ravi have never signed in.";
  expect((await curfew.run(["kill", agent.id, "--dry-run"])).stdout).toContain(note);
  const batch = await omar.ask("kill", [agent]);
  expect(batch.operations[0].steps[0].detail).toContain(note);
  expect((await curfew.run(["requests", batch.requestId])).stdout).toContain(note);
  await nia.api("/me");
  expect((await requestOf(batch)).neverSignedIn).toEqual(["ravi"]);
  await signInForms(curfew).accept(ravi.invitation);
  expect((await curfew.operation(batch.operations[0])).steps[0].detail).toBe(
    "Waiting for one of dana, nia, ravi.",
  );
  await decide(omar, "cancel", batch);
  for (const name of ["nia", "ravi"]) await curfew.api(`DELETE /users/${name}`);
});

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
  await startInProcess(curfew);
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
  const agent = await sleeperIn("hasty", { rules: { kill: { quorum: 1, timeLimit: "20m" } } });
  const batch = await omar.ask("kill", [agent]);
  const { db, clock } = currentRuntime();
  async function after(minutes: number) {
    skipAhead(minutes * MINUTE);
    await until(async () => !(await isSweepDue(db, clock.now())));
    const reminders = (await logOf(batch)).filter(({ type }) => type === "request.reminded");
    return [(await requestOf(batch)).status, reminders.length];
  }
  expect(await after(9)).toEqual(["pending", 0]);
  expect(await after(1)).toEqual(["pending", 1]);
  expect(await after(4)).toEqual(["pending", 1]);
  expect(await after(1)).toEqual(["pending", 2]);
  expect(await after(4)).toEqual(["pending", 2]);
  expect(await after(1)).toEqual(["expired", 2]);
  expect(await outcomeOf(batch)).toBe("expired");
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

describe("owners", () => {
  const TELLS_TOKEN = 'echo "$CURFEW_TOKEN" >"$PWD.token"; echo ready; exec sleep 180';
  const setSwitch = (enabled: boolean) => curfew.api("/standing-approvals/own-agents", { enabled });
  const statusOf = async (asking) => (await asking).operations[0].status;
  const namesOf = ({ agents }) => agents.map(({ name }) => name);

  /** An agent of this person's or agent's, whose own token the test can call with. */
  async function spawnAs(spawner, name: string, fields = {}) {
    const what = spawner.role ? { template: "caller" } : { command: sh(TELLS_TOKEN) };
    const { agent, error } = await spawner.api("/agents", {
      name,
      cwd: curfew.directory(),
      ...what,
      ...fields,
    });
    expect(error).toBeUndefined();
    await curfew.untilPrinted(agent, "ready");
    return { ...agent, ...curfew.as(fs.readFileSync(`${agent.directory}.token`, "utf8").trim()) };
  }

  beforeAll(async () => {
    const program = curfew.program("tells-token", TELLS_TOKEN);
    await curfew.api("/templates", { name: "caller", command: program });
  });
  afterAll(() => setSwitch(false));

  test("an agent is its spawner's, its adopter's or its parent's, stays so, and is listed as theirs", async () => {
    const parent = await spawnAs(omar, "omars");
    const child = await spawnAs(parent, "omars-child");
    const guest = await spawnAs(kim, "kims-guest", { parent: parent.id });
    await curfew.session("by-hand", SLEEPER);
    const [adopted] = (await kim.api("/adoptions", { sessions: ["by-hand"] })).agents;
    expect((await omar.api("/adoptions", { sessions: ["by-hand"] })).httpStatus).toBe(404);
    for (const verb of ["hibernate", "wake"])
      expect(await outcomeOf(await kim.ask(verb, [child]))).toBe("succeeded");
    const owners = [parent, child, guest, adopted].map(async (agent) => (await curfew.agent(agent)).owner);
    expect(await Promise.all(owners)).toEqual([omar, omar, kim, kim].map(({ id, name }) => ({ id, name })));

    expect(namesOf(await omar.cli("ls", "--mine"))).toEqual(["omars", "omars-child"]);
    const first = await kim.api("/agents?mine=true&all=true&limit=1");
    const rest = await kim.api(`/agents?mine=true&all=true&cursor=${first.next}`);
    expect([first, rest].map(namesOf)).toEqual([["kims-guest"], ["by-hand"]]);
    expect(namesOf(await parent.api("/agents?mine=true"))).toEqual(["omars", "omars-child", "kims-guest"]);
    expect((await curfew.run(["status", "omars-child"])).stdout).toMatch(/Owner +omar/);
  });

  test("an admin grants and revokes a standing approval from the command line", async () => {
    const grant = ["standing", "grant", "person", "kill", "hibernate", "--who", "kim", "--expires", "1h"];
    const kill = async (name) => statusOf(kim.ask("kill", [await spawnAs(omar, name)]));
    expect((await curfew.run(grant)).stderr).toContain("--reason");
    expect((await dana.cli(...grant, "--reason", "on call")).error.code).toBe("PERMISSION_DENIED");
    const { standingApproval } = await admin.cli(...grant, "--reason", "on call");
    expect(standingApproval).toMatchObject({
      holderName: "kim",
      verbs: ["kill", "hibernate"],
      expiresAt: expect.any(String),
    });
    expect((await curfew.run(["standing"])).stdout).toContain(standingApproval.id);
    expect(await kill("covered")).not.toBe("awaiting-approval");
    expect((await curfew.run(["standing", "revoke", standingApproval.id])).stdout).toMatch(/^Revoked.*kim/);
    expect(await kill("uncovered")).toBe("awaiting-approval");
  });

  test("people may stop their own agents only while an admin has that switched on, and that is on record", async () => {
    const agent = await spawnAs(omar, "own");
    expect((await omar.cli("standing", "own-agents")).enabled).toBe(false);
    expect(await statusOf(omar.ask("kill", [agent]))).toBe("awaiting-approval");
    expect((await dana.api("/standing-approvals/own-agents", { enabled: true })).httpStatus).toBe(403);
    expect((await admin.cli("standing", "own-agents", "on", "--reason", "small team")).enabled).toBe(true);
    expect((await setSwitch(true)).enabled).toBe(true);
    expect(await statusOf(kim.ask("kill", [agent]))).toBe("awaiting-approval");
    const { approval, status } = await curfew.untilOperation((await omar.ask("kill", [agent])).operations[0]);
    expect([approval.standingIds, status, pidsIn(agent.directory)]).toEqual([
      ["standing_own_agents"],
      "succeeded",
      [],
    ]);
    expect(await outcomeOf(await omar.ask("force-kill", [await spawnAs(omar, "hung")]))).toBe("succeeded");

    await setSwitch(false);
    expect(await statusOf(omar.ask("kill", [await spawnAs(omar, "too-late")]))).toBe("awaiting-approval");
    const { events } = await curfew.api("/log?search=their own agents&limit=1000");
    const changes = events.filter(({ type }) => type.startsWith("standing-approval"));
    expect(changes.map(({ type, reason }) => [type, reason])).toEqual([
      ["standing-approval.revoked", null],
      ["standing-approval.granted", "small team"],
    ]);
  });

  test("the switch covers no protected agent or service, nobody else's in the tree, and no agent's request", async () => {
    await setSwitch(true);
    const [host, other] = [await spawnAs(omar, "host"), await spawnAs(omar, "other-own")];
    await spawnAs(kim, "lodger", { parent: host.id });
    const shared = [
      await curfew.spawn("precious", SLEEPER, { protected: true }),
      await curfew.spawn("serving", SLEEPER, { kind: "service" }),
    ];
    for (const [asker, target] of [
      [omar, host],
      [kim, host],
      [host, other],
      ...shared.map((one) => [admin, one]),
    ])
      expect(await statusOf(asker.ask("kill", [target]))).toBe("awaiting-approval");
    await setSwitch(false);
  });

  test("an approver cannot approve the kill that their agent or its grandchild asks for, but can reject it", async () => {
    const puppet = await spawnAs(dana, "puppet");
    const grandchild = await spawnAs(await spawnAs(puppet, "puppet-child"), "puppet-grandchild");
    const victim = await curfew.spawn("victim", SLEEPER);
    const [first, second] = [
      await puppet.ask("force-kill", [victim]),
      await grandchild.ask("kill", [victim]),
    ];
    for (const batch of [first, second]) {
      expect((await decide(dana, "approve", batch)).error.message).toContain("Your own agent asked");
      expect((await requestOf(batch)).waitingFor).not.toContain("dana");
    }
    expect((await decide(dana, "reject", first)).request.status).toBe("rejected");
    await decide(lee, "approve", second);
    expect(await outcomeOf(second)).toBe("succeeded");
  });

  test("an owner approves what they could do unasked, but not once it has grown beyond that", async () => {
    const [puppet, own] = [await spawnAs(dana, "errand"), await spawnAs(dana, "danas")];
    const pause = await puppet.ask("pause", [await curfew.spawn("pausable", SLEEPER)]);
    expect((await decide(dana, "approve", pause)).request.status).toBe("approved");

    await setSwitch(true);
    const kill = await puppet.ask("kill", [own]);
    expect((await requestOf(kill)).waitingFor).toContain("dana");
    const guest = await spawnAs(omar, "latecomer", { parent: own.id });
    expect((await decide(dana, "approve", kill)).error.message).toContain("other than the owner");
    expect(await curfew.phases([own, guest])).toEqual(["running", "running"]);
    await setSwitch(false);
  });

  test("no standing approval for what one spawned ends another person's or a protected agent that was put below it", async () => {
    const parent = await spawnAs(dana, "landlord");
    const guest = await spawnAs(omar, "tenant", { parent: parent.id });
    const admins = await curfew.caller("admins");
    const precious = await curfew.spawn("kept-below", SLEEPER, { parent: admins.id, protected: true });
    const { standingApproval } = await curfew.api("/standing-approvals", {
      ...{ holder: "person", who: "dana", verbs: ["kill"] },
      ...{ ownOnly: true, reason: "her own" },
    });
    for (const [asker, target] of [
      [parent, guest],
      [parent, parent],
      [dana, parent],
      [admins, precious],
    ])
      expect(await statusOf(asker.ask("kill", [target]))).toBe("awaiting-approval");
    expect(await outcomeOf(await parent.ask("pause", [guest]))).toBe("succeeded");
    await curfew.api(`DELETE /standing-approvals/${standingApproval.id}`);
  });
});

test("an approver is shown every option that widens a request, in the CLI and in its notice", async ({
  onTestFinished,
}) => {
  const asker = await curfew.caller("wide-asker");
  const agent = await curfew.spawn("wide", SLEEPER, { issue: "WIDE-1" });
  const [id, absent] = ["a".repeat(64), "b".repeat(64)];
  const Labels = { "com.docker.compose.project.working_dir": agent.directory };
  const engine = http.createServer((_, response) =>
    response.end(JSON.stringify([{ Id: id, Names: ["/shop-db"], Labels }])),
  );
  const socket = new URL(curfew.env.DOCKER_HOST).pathname;
  await once(engine.listen(socket), "listening");
  onTestFinished(() => void engine.close().closeAllConnections());
  const shown = async ({ requestId }) =>
    (await curfew.run(["requests", requestId], { env: { CURFEW_TOKEN: dana.token } })).stdout;

  const kill = await omar.ask("kill", [agent], {
    containers: [id, absent],
    acceptLoss: true,
    allowDirty: true,
  });
  const text = await shown(kill);
  expect(text).toContain(
    "2 containers from an agent's directory: shop-db, bbbbbbbbbbbb (not seen running now)",
  );
  expect(text).toContain("Also stops the container shop-db");
  const notice = (await logOf(kill)).find(({ type }) => type === "request.opened").summary;
  for (const told of [text, notice, (await curfew.run(["requests"])).stdout])
    expect(told).toMatch(/despite uncommitted work.*accept the loss of a disk.*also stop 2 containers/is);

  engine.removeAllListeners("request").on("request", (request) => request.socket.destroy());
  expect(await shown(kill)).toContain("containers that this stops cannot be shown");
  engine.close().closeAllConnections();

  expect(await shown(await asker.ask("pause", [agent], { stop: true, issues: ["WIDE-1"] }))).toMatch(
    /wide-asker \(agent\).*instead of freezing.*spawned or woken on wide-1/s,
  );
  await curfew.perform("hibernate", agent);
  expect(await shown(await asker.ask("wake", [agent], { fresh: true }))).toContain(
    "Start a new conversation",
  );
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
    expect((await decide(admin, "approve", { requestId })).error.message).toContain("Your own agent asked");
  });

  test("is covered by a standing approval only within its verbs and time, and the default one can be revoked", async () => {
    const janitor = await curfew.caller("janitor");
    const [first, second] = [await curfew.spawn("first", SLEEPER), await curfew.spawn("second", SLEEPER)];
    const [pid] = pidsIn(second.directory);
    const { standingApproval } = await curfew.api("/standing-approvals", {
      holder: "agent",
      who: "janitor",
      verbs: ["force-kill"],
      expiresIn: "1h",
      reason: "tidies up",
    });
    const covered = await janitor.ask("force-kill", [first]);
    expect(covered.operations[0].approval).toMatchObject({
      kind: "standing",
      standingIds: [standingApproval.id],
    });
    expect((await janitor.ask("hibernate", [second])).requestId).not.toBeNull();
    skipAhead(HOUR);
    expect([(await janitor.ask("force-kill", [second])).operations[0].status, isAlive(pid)]).toEqual([
      "awaiting-approval",
      true,
    ]);
    await curfew.api("DELETE /standing-approvals/standing_default");
    expect((await janitor.ask("kill", [janitor])).operations[0].status).toBe("awaiting-approval");
  });
});
