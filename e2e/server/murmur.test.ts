import fs from "node:fs";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { installMurmur } from "../support/murmur";
import { pidsIn, until } from "../support/processes";

let curfew: Curfew;
let murmur: ReturnType<typeof installMurmur>;
beforeAll(async () => {
  curfew = new Curfew();
  const directory = curfew.directory();
  curfew.configure({ backends: { cloud: { driver: "murmur", workspace: "backend", directory } } });
  murmur = installMurmur(curfew, directory);
  await startInProcess(curfew);
});
afterEach(() => {
  for (const name of ["error", "stuck"]) fs.rmSync(`${murmur.folder}/${name}`, { force: true });
});
afterAll(() => curfew.close());

async function adopted(...slugs: string[]) {
  const [directory] = slugs.map((slug) => murmur.start(slug));
  await until(async () =>
    (await curfew.api("/adoptable")).sessions.some(({ name }) => name === slugs.at(-1)),
  );
  return { ...(await curfew.adopt(slugs[0])), directory };
}

test("an agent is listed with its phase and children, told, put to sleep and woken", async () => {
  const agent = await adopted("fix-auth", "fix-auth/tests");
  expect((await curfew.cli("status", "fix-auth/tests")).agent.parentId).toBe(agent.id);
  expect((await curfew.untilActivity(agent, "working")).vitals.lastOutput).toBe("Running the tests");
  await expect
    .poll(async () => (await curfew.agent(agent)).spend)
    .toMatchObject({ costUsd: 0.42, outputTokens: null });
  expect((await curfew.api("/messages", { target: "fix-auth", text: "--workspace other" })).httpStatus).toBe(
    200,
  );
  await expect.poll(() => murmur.record("fix-auth").messages).toEqual([" --workspace other"]);

  expect((await curfew.perform("hibernate", agent)).status).toBe("succeeded");
  expect([murmur.record("fix-auth").phase, (await curfew.api("/adoptable")).sessions]).toEqual([
    "sleeping",
    [],
  ]);
  expect((await curfew.perform("wake", agent)).summary).toContain("with its disk and conversation");
  expect(murmur.calls()).toContainEqual(["wake", "--workspace", "backend", "fix-auth"]);
  expect(pidsIn(agent.directory)).toHaveLength(1);
});

test("what an agent started is its owner's, whoever adopts it", async () => {
  const { owner } = await adopted("lead");
  const omar = await curfew.person("omar", "operator");
  for (const slug of ["lead/helper", "lead/helper/aide"]) murmur.start(slug);
  await until(async () => (await curfew.api("/adoptable")).sessions.length === 2);
  const { agents } = await omar.api("/adoptions", { sessions: ["lead/helper/aide", "lead/helper"] });
  expect(agents.map((agent) => agent.owner)).toEqual([owner, owner]);
});

test("a paused agent that murmur wakes is shown as running and can be paused again, and one that it ends has exited", async () => {
  const agent = await adopted("restless");
  await curfew.perform("pause", agent);
  expect((await curfew.agent(agent)).phase).toBe("paused");
  murmur.run("wake", "restless");
  expect(await curfew.untilActivity(agent, "working")).toMatchObject({
    phase: "running",
    gate: expect.any(Object),
  });
  expect((await curfew.events(agent)).at(-1).summary).toContain("outside Curfew woke it");
  await curfew.perform("pause", agent);
  expect(murmur.record("restless").phase).toBe("sleeping");
  murmur.run("kill", "restless");
  await until(async () => (await curfew.agent(agent)).phase === "exited");
});

test("a kill says what is lost, waits until a person accepts that, and is verified as cancelled", async () => {
  const agent = await adopted("task");
  murmur.start("task-2");
  const { impact } = await curfew.cli("kill", "task", "--dry-run");
  expect(impact.agents[0].loss).toMatchObject({
    takesWork: true,
    description: expect.stringContaining("not pushed is lost"),
  });
  expect([(await curfew.cli("kill", "task", "--yes")).status, murmur.record("task").phase]).toEqual([
    3,
    "running",
  ]);
  const caller = await curfew.caller("caller");
  await curfew.api("/standing-approvals", { holder: "agents", verbs: ["kill"], reason: "test" });
  expect((await caller.ask("kill", [agent], { acceptLoss: true })).operations[0].status).toBe("blocked");
  const { status, operations } = await curfew.cli("kill", "task", "--yes", "--accept-loss");
  expect([status, operations[0].summary]).toEqual([0, "murmur says that it is canceled."]);
  expect([pidsIn(agent.directory), murmur.record("task-2").phase]).toEqual([[], "running"]);
});

test("its own word that it killed is not enough", async () => {
  const agent = await adopted("stuck");
  fs.writeFileSync(`${murmur.folder}/stuck`, "");
  const operation = await curfew.perform("force-kill", agent, { acceptLoss: true });
  expect([operation.status, (await curfew.agent(agent)).phase]).toEqual(["blocked", "running"]);
});

test("an expired sign-in fails a kill with the way to mend it", async () => {
  const agent = await adopted("locked-out");
  fs.writeFileSync(`${murmur.folder}/error`, "UNAUTHENTICATED: token expired");
  expect(await curfew.perform("force-kill", agent, { acceptLoss: true })).toMatchObject({
    status: "failed",
    summary: expect.stringContaining("murmur auth"),
  });
  const { checks } = await curfew.cli("doctor");
  expect(checks.filter(({ status }) => status === "failed").map(({ name }) => name)).toEqual([
    "backend cloud",
  ]);
});

test("a person can give up on a backend that is gone, and the agent is then not called terminated", async () => {
  const agent = await adopted("lost");
  fs.writeFileSync(`${murmur.folder}/error`, "dial tcp: no route to host");
  const blocked = await curfew.perform("force-kill", agent, { acceptLoss: true });
  const { operation } = await curfew.api(`/operations/${blocked.id}/continue`, {});
  expect([operation.status, operation.summary, (await curfew.agent(agent)).phase]).toEqual([
    "failed",
    expect.stringContaining("may still be running"),
    "exited",
  ]);
});
