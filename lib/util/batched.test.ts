import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { batched } from "./batched";

test("calls share a run that began after them, runs never overlap, and an error fails only its own call", async () => {
  const runs = [];
  const double = batched(async (_, numbers: number[]) => {
    runs.push(numbers);
    await sleep(30);
    runs.push("ended");
    return numbers.map((number) => (number < 0 ? new Error("negative") : 2 * number));
  });
  const early = [double("key", 1), double("key", -1).catch(({ message }) => message)];
  await expect.poll(() => runs.length, { interval: 1 }).toBeGreaterThan(0);
  expect(await Promise.all([...early, double("key", 3), double("key", 4)])).toEqual([2, "negative", 6, 8]);
  expect(runs).toEqual([[1, -1], "ended", [3, 4], "ended"]);
});
