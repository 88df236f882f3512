import { expect, test } from "vitest";
import { isTimeZone, parseTimeIn } from "./zoned-time";

// It is already 1 April in Tokyo, and still 31 March in New York.
const NOW = new Date("2026-03-31T20:00:00Z");

test.each([
  ["today", "start", "Asia/Tokyo", "2026-03-31T15:00:00.000Z"],
  ["today", "start", "America/New_York", "2026-03-31T04:00:00.000Z"],
  ["Yesterday", "end", "Asia/Tokyo", "2026-03-31T15:00:00.000Z"],
  ["this month", "start", "America/New_York", "2026-03-01T05:00:00.000Z"],
  ["last month", "start", "Asia/Tokyo", "2026-02-28T15:00:00.000Z"],
  ["2026-02", "end", "UTC", "2026-03-01T00:00:00.000Z"],
  // The clocks went forward on that day, so it had 23 hours.
  ["2026-03-08", "start", "America/New_York", "2026-03-08T05:00:00.000Z"],
  ["2026-03-08", "end", "America/New_York", "2026-03-09T04:00:00.000Z"],
  ["2026-03-08 9:30", "start", "America/New_York", "2026-03-08T13:30:00.000Z"],
  ["2026-03-08T09:30:15.5", "end", "Asia/Kolkata", "2026-03-08T04:00:15.500Z"],
  ["2026-03-08T09:30Z", "start", "Asia/Tokyo", "2026-03-08T09:30:00.000Z"],
  ["2h", "start", "Asia/Tokyo", "2026-03-31T18:00:00.000Z"],
  ["2026-02-30", "start", "Asia/Tokyo", undefined],
] as const)("%s, as a span's %s in %s, is %s", (text, edge, zone, expected) => {
  expect(parseTimeIn(text, edge, zone, NOW)?.toISOString()).toBe(expected);
});

test("only a zone's name is a zone", () => {
  const zones = ["UTC", "europe/berlin", "Mars/Olympus", "", "2026-03-08T09:30Z"];
  expect(zones.filter(isTimeZone)).toEqual(["UTC", "europe/berlin"]);
});
