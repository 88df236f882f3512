import fs from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startHerdr } from "../support/herdr";
import { startInProcess } from "../support/in-process";
import { pidsIn, signal, until } from "../support/processes";
import { CurfewWithClaude } from "../support/stand-in";

let curfew: CurfewWithClaude;
let herdr: Awaited<ReturnType<typeof startHerdr>>;
beforeAll(async () => {
  curfew = new CurfewWithClaude();
  herdr = await startHerdr(curfew);
  await startInProcess(curfew);
});
afterAll(() => curfew.close());

const panes = async () => (await herdr.ask("pane.list")).panes.map(({ pane_id }) => pane_id);

/** All but the panes' shells. */
const programsIn = (directory: string) =>
  pidsIn(directory).filter((pid) => fs.readFileSync(`/proc/${pid}/comm`, "utf8") !== "bash\n");

function checkout(kind: "main" | "linked") {
  const directory = curfew.directory();
  fs.writeFileSync(`${directory}/.${kind}-checkout`, "");
  return directory;
}

async function adopted(line: string, directory?: string) {
  const pane = await herdr.pane(line, directory);
  const offers = await until(async () => {
    const found = (await curfew.api("/adoptable")).sessions.filter(
      ({ directory }) => directory === pane.directory,
    );
    return found.length > 0 && found;
  });
  expect(offers).toMatchObject([{ backend: "herdr" }]);
  return { ...pane, ...(await curfew.adopt(offers[0].id)) };
}

test("an agent CLI in a pane is offered by Herdr's backend alone, and is told, asked for a handoff and ended through it", async () => {
  const agent = await adopted("claude");
  await curfew.untilActivity(agent, "idle");
  await curfew.tell(agent, "hello there");
  const { status, receipt } = await curfew.perform("kill", agent);
  expect([status, Boolean(receipt.handoff), programsIn(agent.directory)]).toEqual(["succeeded", true, []]);
});

test("what has left its pane is swept, and the pane beside it is not hit", async () => {
  const line = "sh -c 'setsid sleep 180 & exec sleep 180'";
  const [agent, beside] = [await adopted(line), await herdr.pane(line)];
  await herdr.ask("pane.report_agent", {
    pane_id: agent.pane_id,
    source: "test",
    agent: "other",
    state: "blocked",
  });
  expect((await curfew.untilActivity(agent, "waiting")).vitals.evidence).toBe(
    "Herdr says that it is blocked.",
  );
  const { status } = await curfew.perform("force-kill", agent);
  expect([status, programsIn(agent.directory), programsIn(beside.directory).length]).toEqual([
    "succeeded",
    [],
    2,
  ]);
  expect(await panes()).toContain(beside.pane_id);
});

test("a stop in the last pane of a repository's main workspace closes none of its worktrees' workspaces", async () => {
  const beside = await herdr.pane("sleep 180", checkout("linked"));
  const byHand = await adopted("sleep 180", checkout("main"));
  const before = await panes();
  const directory = checkout("main");
  const agent = await curfew.spawn("in-main", ["sleep", "180"], { backend: "herdr", cwd: directory });
  for (const one of [byHand, agent])
    expect((await curfew.perform("force-kill", one)).status).toBe("succeeded");
  await expect.poll(async () => (await panes()).filter((id) => !before.includes(id))).toEqual([]);
  expect([directory, byHand.directory, beside.directory].map((one) => programsIn(one).length)).toEqual([
    0, 0, 1,
  ]);
});

test("after a live update an agent is still read, told and ended, and is not offered again", async () => {
  const agent = await adopted("claude");
  const before = await panes();
  const spawned = await curfew.spawn("updated", ["sleep", "180"], { backend: "herdr" });
  await curfew.untilActivity(agent, "idle");
  await herdr.ask("server.live_handoff");
  const fresh = await herdr.pane("sleep 180");
  const offered = async () => (await curfew.api("/adoptable")).sessions.map(({ directory }) => directory);
  await expect.poll(offered).toContain(fresh.directory);
  expect((await offered()).filter((one) => [agent.directory, spawned.directory].includes(one))).toEqual([]);
  const { status, receipt } = await curfew.perform("kill", agent);
  expect([status, Boolean(receipt.handoff), programsIn(agent.directory)]).toEqual(["succeeded", true, []]);
  await curfew.perform("force-kill", spawned);
  expect((await panes()).filter((id) => !before.includes(id))).toEqual([fresh.pane_id]);
});

test("while Herdr hangs its agent is unknown, and a kill is not called a success until it is back", async () => {
  const agent = await adopted("sleep 180");
  signal(herdr.pid, "SIGSTOP");
  await expect
    .poll(async () => (await curfew.agent(agent)).vitals.trouble)
    .toContain("Herdr cannot be reached");
  const operation = await curfew.perform("force-kill", agent);
  expect([operation.steps[1].blockedOn, (await curfew.agent(agent)).phase]).toEqual(["backend", "running"]);
  signal(herdr.pid, "SIGCONT");
  await curfew.untilOperation(operation, ({ status }) => status === "succeeded");
  expect(programsIn(agent.directory)).toEqual([]);
});
