import { afterEach, describe, expect, test } from "vitest";
import { DriverBench } from "@/e2e/support/drivers";
import { HARD_CASES, startHardCase } from "@/e2e/support/hard-cases";
import { isAlive, pidsIn } from "@/e2e/support/processes";
import { SLEEPER } from "@/e2e/support/programs";
import { parseRow } from "./ps";

test("a row in the form that macOS documents is read", () => {
  expect(
    parseRow("  501     1   501      0    0 Ss     2048   1:02.50 Fri Dec  4 09:00:00 2026 Code Helper     "),
  ).toEqual({
    ...{ pid: 501, parentPid: 1, groupId: 501, sessionId: -1, foregroundGroupId: -1, state: "sleeping" },
    ...{ memoryBytes: 2 * 2 ** 20, cpuMs: 62_500, start: "Fri Dec 4 09:00:00 2026", name: "Code Helper" },
  });
});

describe.each(["ps", "procfs"])("with no cgroups, and %s", (inspector) => {
  let bench: DriverBench;
  const open = () => {
    bench = new DriverBench("process", { CURFEW_CONTAINMENT: "portable", CURFEW_INSPECTOR: inspector });
  };
  afterEach(() => bench.close());

  // ps cannot show the limit that marks such a daemon.
  const cases = Object.keys(HARD_CASES).filter((name) => inspector !== "ps" || !name.includes("cleared"));

  test.each(cases)("nothing outlives an agent that %s", async (name) => {
    open();
    const run = await startHardCase(name, (command) => bench.launch(command), pidsIn);
    expect((await bench.stop(run)).survivors).toEqual([]);
    expect(pidsIn(run.directory)).toEqual([]);
  });

  test("a stranger with the marker among its arguments lives", async () => {
    open();
    const run = await bench.launch(SLEEPER);
    const stranger = bench.bystander([
      "sh",
      "-c",
      "sleep 180; :",
      "x",
      `CURFEW_OWNER=${run.agentId}/${run.runId}`,
    ]);
    await bench.stop(run, null);
    expect(isAlive(stranger)).toBe(true);
  });
});
