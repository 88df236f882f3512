import { expect, test } from "vitest";
import { formatDuration } from "./format";

test.each([
  [1500, "1.5 s"],
  [60_000, "1 min"],
  [90_000, "1 min 30 s"],
  [3_599_700, "1 h"],
  [3_660_000, "1 h 1 min"],
  [6_000_000, "1 h 40 min"],
])("%i ms is shown as %s", (ms, shown) => {
  expect(formatDuration(ms)).toBe(shown);
});
