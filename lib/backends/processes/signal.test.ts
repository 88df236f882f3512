import { afterAll, afterEach, expect, test, vi } from "vitest";
import { isAlive } from "@/e2e/support/processes";
import { SLEEPER } from "@/e2e/support/programs";
import { Sandbox } from "@/e2e/support/sandbox";
import { inspector } from "./inspector";
import { sendSignal } from "./signal";

const box = new Sandbox();
afterEach(() => vi.restoreAllMocks());
afterAll(() => box.close());

test.each([
  ["pid 1", 1],
  ["pid 0, which is the whole group", 0],
  ["pid -1, which is every process", -1],
  ["a pid that is not a number", Number.NaN],
  ["Curfew itself", process.pid],
  ["Curfew's parent", process.ppid],
  ["Curfew's grandparent", inspector().read(process.ppid).parentPid],
])("never signals %s", (_, pid) => {
  // Replaced, so that a broken guard fails the test and harms nothing.
  const kill = vi.spyOn(process, "kill").mockImplementation(() => true);
  const start = (pid > 0 && inspector().read(pid)?.start) || "";
  expect(sendSignal({ pid, start }, "SIGCONT")).toBe("protected");
  expect(kill).not.toHaveBeenCalled();
});

test("a pid that now belongs to a process with another start time gets no signal", async () => {
  const pid = box.bystander(SLEEPER);
  const kill = vi.spyOn(process, "kill");
  expect(sendSignal({ pid, start: "another" }, "SIGKILL")).toBe("gone");
  expect(kill).not.toHaveBeenCalled();
  expect(sendSignal(inspector().read(pid), "SIGKILL")).toBe("sent");
  await expect.poll(() => isAlive(pid)).toBe(false);
});
