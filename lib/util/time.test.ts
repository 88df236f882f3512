import { expect, test } from "vitest";
import { parseTime, whyNotATime } from "./time";

const now = new Date(2026, 11, 25, 12);

test.each([
  ["7d", "start", new Date(2026, 11, 18, 12)],
  ["30 min ago", "start", new Date(2026, 11, 25, 11, 30)],
  ["1h30m", "start", new Date(2026, 11, 25, 10, 30)],
  ["1.5 Hours ago", "start", new Date(2026, 11, 25, 10, 30)],
  ["30 MIN", "start", new Date(2026, 11, 25, 11, 30)],
  ["0s", "start", now],
  ["999999w", "start", new Date(0)],
  ["Yesterday", "start", new Date(2026, 11, 24)],
  ["yesterday", "end", new Date(2026, 11, 25)],
  ["this month", "start", new Date(2026, 11, 1)],
  ["last month", "end", new Date(2026, 11, 1)],
  ["2026-12", "end", new Date(2027, 0, 1)],
  ["2026-12-01", "start", new Date(2026, 11, 1)],
  ["2026-12-01", "end", new Date(2026, 11, 2)],
  ["2026-12-01 9:30", "start", new Date(2026, 11, 1, 9, 30)],
  ["2026-12-01T09:30:00.000Z", "end", new Date(Date.UTC(2026, 11, 1, 9, 30))],
  ["2026-12-01T09:30:00+02:00", "start", new Date(Date.UTC(2026, 11, 1, 7, 30))],
])("reads %s as a %s", (text, edge, expected) => {
  expect(parseTime(text, edge, now)).toEqual(expected);
});

test.each([
  ["01/02/2026", "the day comes first"],
  ["3M", "months differ"],
  ["1M2d", "not a time"],
  ["9999-12-31", "not between"],
  ["7", "no unit"],
  ["2 months", "months differ"],
  ["2026-02-30", "not in the calendar"],
  ["2026-12-01 25:00", "not in the calendar"],
  ["soon", "not a time"],
  ["", "not a time"],
])("refuses %j, and says why", (text, cause) => {
  expect([parseTime(text, "start", now), whyNotATime(text)]).toEqual([null, expect.stringContaining(cause)]);
});
