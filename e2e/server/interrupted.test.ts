import fs from "node:fs";
import { afterEach, beforeEach, expect, test } from "vitest";
import { Curfew } from "../support/curfew";
import { startInProcess } from "../support/in-process";
import { pidsIn, until } from "../support/processes";
import { endTmuxServersIn } from "../support/sandbox";

let curfew: Curfew;

beforeEach(async () => {
  curfew = await startInProcess(new Curfew());
});
afterEach(() => curfew.close());

const WORKER = ["sh", "-c", "until [ -e done ]; do sleep 0.2; done"];
const fleet = async () => (await curfew.api("/agents")).agents;
const interrupted = async () => (await fleet()).filter((agent) => agent.interrupted).map(({ name }) => name);
const untilInterrupted = (...names: string[]) => expect.poll(interrupted, { timeout: 60_000 }).toEqual(names);

async function reboot() {
  await curfew.stop();
  await curfew.cutPower();
  await startInProcess(curfew);
}

test("after a reboot exactly those that ran are interrupted, stay so, and come back three at a time", async () => {
  const names = ["a", "b", "c", "d", "e"];
  for (const name of names) await curfew.spawn(name, WORKER, { backend: name === "a" ? "process" : "tmux" });
  await curfew.session("by-hand", ["sleep", "170"]);
  await curfew.adopt("by-hand");
  const [asleep, held, finishing] = [
    await curfew.spawn("asleep", WORKER),
    await curfew.spawn("held", WORKER),
    await curfew.spawn("finishing", WORKER),
  ];
  await curfew.perform("hibernate", asleep);
  await curfew.perform("pause", held);
  await curfew.stop();
  fs.writeFileSync(`${finishing.directory}/done`, "");
  await until(() => fs.existsSync(`${curfew.home}/runs/${finishing.runId}.exit`));

  await reboot();
  await untilInterrupted(...names, "by-hand", "held");
  await reboot();
  expect((await curfew.run(["ls"])).stdout).toMatch(
    /7 agents were running before the restart[\s\S]*Interrupted/,
  );

  const { status, operations, spared } = await curfew.cli("wake", "--interrupted");
  expect(status).toBe(0);
  expect(operations.map(({ agentName }) => agentName)).toEqual([...names, "by-hand"]);
  expect(spared).toMatchObject([{ name: "held" }]);
  expect(await curfew.phases([asleep, held, finishing])).toEqual(["hibernated", "exited", "exited"]);
  let [starting, most] = [0, 0];
  for (const { type } of (
    await curfew.api(`/log?request=${operations[0].batchId}&limit=1000`)
  ).events.reverse()) {
    starting += Number(type === "agent.started") - Number(type === "operation.succeeded");
    most = Math.max(most, starting);
  }
  expect(most).toBeLessThanOrEqual(3);

  await untilInterrupted("held");
  await curfew.perform("unpause", held);
  expect(await curfew.agent(held)).toMatchObject({ phase: "running", interrupted: false });
});

test("Pause all holds a restore, and a dismissed agent leaves the fleet and can still be woken", async () => {
  const [kept, killed] = [await curfew.spawn("kept", WORKER), await curfew.spawn("killed", WORKER)];
  await reboot();
  await untilInterrupted("kept", "killed");
  await curfew.cli("pause-all");
  expect((await curfew.cli("wake", "--interrupted")).error.message).toContain("was paused");
  await curfew.cli("unpause-all");

  await curfew.perform("kill", killed);
  expect((await curfew.cli("dismiss", "--interrupted")).agents).toMatchObject([{ name: "kept" }]);
  expect(await fleet()).toEqual([]);
  expect((await curfew.cli("wake", "--interrupted")).operations).toEqual([]);
  expect((await curfew.perform("wake", kept)).status).toBe("succeeded");
});

test("an agent that was quit at its shell while Curfew was down is not interrupted", async () => {
  const directory = await curfew.shellSession("quit", "sleep 170");
  const agent = await curfew.adopt("quit");
  await curfew.stop();
  curfew.tmux("send-keys", "-t", "=quit:", "C-c");
  await until(() => pidsIn(directory).length === 1);
  await startInProcess(curfew);
  await until(async () => (await curfew.agent(agent)).endedAt);
  expect(await fleet()).toEqual([]);
});

test("an agent whose tmux a shutdown ends just before Curfew is interrupted too", async () => {
  await curfew.session("first-to-go", ["sleep", "170"]);
  const agent = await curfew.adopt("first-to-go");
  endTmuxServersIn(curfew.root);
  await until(async () => (await curfew.agent(agent)).endedAt);
  await reboot();
  expect(await interrupted()).toEqual(["first-to-go"]);
});
