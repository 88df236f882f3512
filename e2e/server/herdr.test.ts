import fs from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startHerdr } from "../support/herdr";
import { pidsIn, signal, until } from "../support/processes";
import { CurfewWithClaude } from "../support/stand-in";

let curfew: CurfewWithClaude;
let herdr: Awaited<ReturnType<typeof startHerdr>>;
beforeAll(async () => {
  curfew = new CurfewWithClaude();
  herdr = await startHerdr(curfew);
  await curfew.start();
});
afterAll(() => curfew.close());

const closed = () =>
  herdr
    .messages()
    .filter(({ request }) => request.method === "pane.close")
    .map(({ request }) => request.params.pane_id);
const panes = async () => (await herdr.ask("pane.list")).panes.map(({ pane_id }) => pane_id);

async function adopted(line: string) {
  const pane = await herdr.pane(line);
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
  expect([status, Boolean(receipt.handoff), pidsIn(agent.directory)]).toEqual(["succeeded", true, []]);
  expect(closed()).toContain(agent.pane_id);
});

test("what pane.close leaves running is swept, and the pane beside it is not hit", async () => {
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
  const { status, receipt } = await curfew.perform("force-kill", agent);
  expect([status, pidsIn(agent.directory), pidsIn(beside.directory).length]).toEqual(["succeeded", [], 3]);
  expect(receipt.processes.map((process) => process.signal).sort()).toEqual(["SIGHUP", "SIGHUP", "SIGKILL"]);
  expect(await panes()).toEqual([beside.pane_id]);
});

test("where Herdr wants a confirmation, the pane still goes, and no workspace is closed", async () => {
  const agent = await adopted("sleep 180");
  fs.writeFileSync(`${herdr.socket}.confirm`, "");
  expect((await curfew.perform("force-kill", agent)).status).toBe("succeeded");
  fs.rmSync(`${herdr.socket}.confirm`);
  expect(await panes()).not.toContain(agent.pane_id);
  expect(herdr.messages().map(({ request }) => request.method)).not.toContain("workspace.close");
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
  expect(pidsIn(agent.directory)).toEqual([]);
});
