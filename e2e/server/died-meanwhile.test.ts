import fs from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startInProcess } from "../support/in-process";
import { pidsIn, signal, until } from "../support/processes";
import { SLEEPER, sh } from "../support/programs";
import { CurfewWithClaude } from "../support/stand-in";

const curfew = new CurfewWithClaude();
const deathSwitch = curfew.intercept(
  "tmux",
  `case "$*" in *capture-pane*-5000*) pid=$(cat ${curfew.root}/tmux-fault); rm ${curfew.root}/tmux-fault; kill -9 $pid;; esac`,
);
beforeAll(() => startInProcess(curfew));
afterAll(() => curfew.close());

const fleet = async () => (await curfew.cli("ls")).agents.map(({ name }) => name);
const history = async (agent) => (await curfew.events(agent)).flatMap(({ outcome }) => outcome ?? []);
const types = async (agent) => (await curfew.events(agent)).map(({ type }) => type);
const mainOf = async ({ id }, name) =>
  (await curfew.api(`/agents/${id}/processes`)).processes.find(({ commandLine }) =>
    commandLine.includes(name),
  )?.pid;

test("an agent that dies while it is asked for its handoff is not logged as hibernated, stays on the fleet, and wakes with its batch", async () => {
  const agent = await curfew.claude("dying", { quirks: "mute" });
  await curfew.tell(agent, "hello");
  const operation = await curfew.request("hibernate", agent, { handoff: "agent" });
  await until(() => curfew.logged(agent, "submitted").length === 2);
  signal(await mainOf(agent, "claude"), "SIGKILL");

  expect(await curfew.untilOperation(operation, ({ endedAt }) => endedAt)).toMatchObject({
    status: "failed",
    summary: expect.stringContaining("exited by itself (ended by SIGKILL)"),
  });
  expect(await history(agent)).toEqual(["exited", "failed"]);
  expect(await types(agent)).not.toContain("agent.hibernated");
  expect(await curfew.agent(agent)).toMatchObject({ phase: "exited", endedAt: null });
  expect(await fleet()).toContain("dying");

  expect((await curfew.cli("wake", operation.batchId)).status).toBe(0);
  expect(curfew.logged(agent, "args").at(-1)).toContain("--resume");
});

/** It dies at the last moment before a signal, while the supervisor takes any death for the operation's own. */
async function dieAsItsScreenIsSaved(name, verb, options = {}) {
  const agent = await curfew.spawn(name, sh("echo ready; exec sleep 180"));
  await curfew.untilPrinted(agent, "ready");
  fs.writeFileSync(deathSwitch, String(await until(() => mainOf(agent, "sleep 180"))));
  return { agent, operation: await curfew.perform(verb, agent, options) };
}

test("a death just before a hibernate's signal is the agent's own, and it keeps its name and place until it is killed", async () => {
  const { agent, operation } = await dieAsItsScreenIsSaved("last-moment", "hibernate");
  expect([operation.status, await history(agent)]).toEqual(["failed", ["exited", "failed"]]);
  await expect(curfew.spawn("last-moment", SLEEPER)).rejects.toThrow("already exists");
  expect((await curfew.perform("kill", agent)).status).toBe("succeeded");
  expect(await curfew.agent(agent)).toMatchObject({ phase: "exited", endedAt: expect.any(String) });
  expect(await fleet()).not.toContain("last-moment");
});

test("an agent that dies under a pause by stopping is on record as exited, and unpause starts it again", async () => {
  const { agent, operation } = await dieAsItsScreenIsSaved("pausing", "pause", { stop: true });
  expect(operation.summary).toContain("had already exited");
  expect(await types(agent)).toContain("agent.exited");
  expect(await types(agent)).not.toContain("agent.paused");
  expect(await fleet()).toContain("pausing");
  expect((await curfew.perform("unpause", agent)).status).toBe("succeeded");
  expect([await curfew.phases([agent]), pidsIn(agent.directory).length > 0]).toEqual([["running"], true]);
});
