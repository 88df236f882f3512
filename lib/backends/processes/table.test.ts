import { spawn } from "node:child_process";
import { once } from "node:events";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { signal, stateOf, until } from "@/e2e/support/processes";
import { scanProcesses } from "./table";

afterEach(() => void vi.restoreAllMocks());

function sleeper() {
  const child = spawn("sleep", ["120"]);
  onTestFinished(() => child.kill("SIGKILL"));
  return child;
}

test("a scan of some processes reads those and any new one, and the rest only once the last full scan is old", async () => {
  const [asked, other, ended] = [sleeper(), sleeper(), sleeper()];
  const clock = vi.spyOn(performance, "now").mockReturnValue(performance.now());
  const some = [(await scanProcesses()).at(asked.pid)];
  const added = sleeper();
  for (const { pid } of [asked, other]) signal(pid, "SIGSTOP");
  ended.kill();
  await once(ended, "exit");
  await until(() => stateOf(asked.pid) + stateOf(other.pid) === "TT");
  const areStopped = (table) =>
    [asked, other, ended, added].map(({ pid }) => table.at(pid) && table.at(pid).state === "stopped");

  expect(areStopped(await scanProcesses(some))).toEqual([true, false, null, false]);
  clock.mockReturnValue(performance.now() + 1001);
  expect(areStopped(await scanProcesses(some))).toEqual([true, true, null, false]);
});

test("it reads their descendants again too", async () => {
  const { pid } = sleeper();
  vi.spyOn(performance, "now").mockReturnValue(performance.now());
  const parent = (await scanProcesses()).at(process.pid);
  signal(pid, "SIGSTOP");
  await until(() => stateOf(pid) === "T");
  expect((await scanProcesses([parent])).at(pid).state).toBe("stopped");
});

test("a scan that is shared with a full one is full", async () => {
  const { pid } = sleeper();
  vi.spyOn(performance, "now").mockReturnValue(performance.now());
  await scanProcesses();
  signal(pid, "SIGSTOP");
  await until(() => stateOf(pid) === "T");
  const [, full] = await Promise.all([scanProcesses([]), scanProcesses(), scanProcesses([])]);
  expect(full.at(pid).state).toBe("stopped");
});
