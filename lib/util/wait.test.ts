import { stat } from "node:fs/promises";
import { setTimeout as sleep, setImmediate as yieldToEventLoop } from "node:timers/promises";
import { expect, test } from "vitest";
import { exec } from "./exec";
import { bestEffort, pollUntil, withDeadline } from "./wait";

/** As when a busy machine gives this process no time, or it loads a large module. */
function stall(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

test("an answer that came while this process was stalled is not late", async () => {
  await yieldToEventLoop();
  const answers = Promise.all([
    exec("echo", ["here"], { timeoutMs: 2000 }),
    withDeadline(stat("/"), 2000),
    bestEffort(stat("/"), 2000),
  ]);
  stall(2100);
  expect(await answers).toMatchObject([{ stdout: "here\n" }, expect.anything(), expect.anything()]);
});

test("a program that does not end gets more time only while that is granted", async () => {
  const shouldKeepWaiting = async (_: number, waitedMs: number): Promise<boolean> => waitedMs < 30;
  await expect(exec("sleep", ["60"], { timeoutMs: 10, shouldKeepWaiting })).rejects.toThrow(
    "sleep did not answer within 0.03 s.",
  );
});

test("a poll does not give up on a look that began in time and ended late", async () => {
  let looks = 0;
  expect(await pollUntil(() => sleep(600, ++looks > 1), { timeoutMs: 500 })).toBe(true);
});
