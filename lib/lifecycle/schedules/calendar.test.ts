import { expect, test } from "vitest";
import { WEEKDAYS } from "@/db/types";
import { describeDays, parseDays } from "@/lib/model/weekdays";
import { parseComingTime } from "@/lib/util/time";
import { parseTimeOfDay } from "@/lib/util/time-of-day";
import { lastStopBy, stopAfter, wakeAfter } from "./calendar";

const calendar = (fields) => ({
  stop: "19:00",
  wake: "08:00",
  days: WEEKDAYS,
  wakeDays: null,
  zone: "Europe/Berlin",
  ...fields,
});

function stopsFrom(start, fields, count = 3) {
  let at = new Date(start);
  return Array.from({ length: count }, () => {
    at = stopAfter(calendar(fields), at);
    return at.toISOString().slice(5, 16);
  });
}

test.each([
  ["the clocks go forward", "2027-03-26T00:00Z", {}, ["03-26T18:00", "03-27T18:00", "03-28T17:00"]],
  ["the clocks go back", "2027-10-29T00:00Z", {}, ["10-29T17:00", "10-30T17:00", "10-31T18:00"]],
  [
    "its time is skipped",
    "2027-03-27T00:00Z",
    { stop: "02:30" },
    ["03-27T01:30", "03-28T01:30", "03-29T00:30"],
  ],
  [
    "its time comes twice",
    "2027-10-30T00:00Z",
    { stop: "02:30" },
    ["10-30T00:30", "10-31T00:30", "11-01T01:30"],
  ],
  [
    "the change is half an hour",
    "2027-04-02T00:00Z",
    { zone: "Australia/Lord_Howe" },
    ["04-02T08:00", "04-03T08:00", "04-04T08:30"],
  ],
  [
    "its Friday is Saturday in UTC",
    "2027-01-01T00:00Z",
    { zone: "America/Los_Angeles", days: ["fri"] },
    ["01-02T03:00", "01-09T03:00", "01-16T03:00"],
  ],
])("a schedule stops once a day when %s", (_, start, fields, expected) => {
  expect(stopsFrom(start, fields)).toEqual(expected);
});

test("Friday's stop lasts until the next of its days, or of its wake's own", () => {
  const weekdays = calendar({ days: parseDays("weekdays") });
  const friday = lastStopBy(weekdays, new Date("2027-01-10T12:00Z"));
  expect([
    friday,
    wakeAfter(weekdays, friday),
    wakeAfter({ ...weekdays, wakeDays: WEEKDAYS }, friday),
  ]).toEqual(["2027-01-08T18:00Z", "2027-01-11T07:00Z", "2027-01-09T07:00Z"].map((time) => new Date(time)));
});

test.each([
  ["Weekdays", "on weekdays"],
  ["mon - fri", "on weekdays"],
  ["Saturday, Sunday", "on weekends"],
  ["every day", "every day"],
  ["fri-mon", "on Mon, Fri, Sat, Sun"],
  ["tues thurs", "on Tue, Thu"],
  ...["", "t", "mon-", "mon-wed-fri", "constructor", "1-5"].map((text) => [text, null]),
])("the days %j are %j", (text, expected) => {
  const days = parseDays(text);
  expect(days && describeDays(days)).toBe(expected);
});

test.each([
  ["7pm", "19:00"],
  [" 7:30 PM", "19:30"],
  ["12am", "00:00"],
  ["12pm", "12:00"],
  ["8.05", "08:05"],
  ...["7", "24:00", "13pm", "19:60", "evening"].map((text) => [text, null]),
])("the time of day %j is %j", (text, expected) => expect(parseTimeOfDay(text)).toBe(expected));

test("a time of day alone is its next occurrence, and a date alone is no time", () => {
  const noon = new Date(2027, 0, 4, 12);
  expect(
    ["19:00", "8am", "tomorrow at 19:00", "2027-01-09 07:00", "2027-01-09", "5m"].map((text) =>
      parseComingTime(text, noon),
    ),
  ).toEqual([
    new Date(2027, 0, 4, 19),
    new Date(2027, 0, 5, 8),
    new Date(2027, 0, 5, 19),
    new Date(2027, 0, 9, 7),
    null,
    null,
  ]);
});
