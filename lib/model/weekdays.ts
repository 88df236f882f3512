import { WEEKDAYS, type Weekday } from "@/db/types";
import { capitalise } from "@/lib/util/format";

const NAMES = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

const SETS: Record<string, Weekday[]> = {
  daily: [...WEEKDAYS],
  weekdays: WEEKDAYS.slice(0, 5),
  weekends: WEEKDAYS.slice(5),
};

function daysIn(word: string): Weekday[] | null {
  if (Object.hasOwn(SETS, word)) return SETS[word] ?? null;
  const ends = word
    .split("-")
    .map((day) => (day.length < 3 ? -1 : NAMES.findIndex((name) => name.startsWith(day))));
  const [first = -1, last = first] = ends;
  if (ends.length > 2 || ends.includes(-1)) return null;
  return [...WEEKDAYS, ...WEEKDAYS].slice(first, last + 1 + (last < first ? 7 : 0));
}

/** Reads "weekdays", "mon,wed" or "sun-thu", and gives the days from Monday on. Null for anything else. */
export function parseDays(text: string): Weekday[] | null {
  const words =
    text
      .toLowerCase()
      .replace(/ *[-–] */g, "-")
      .replace(/every ?day/, "daily")
      .match(/[^\s,]+/g) ?? [];
  const parts = words.map(daysIn);
  if (parts.length === 0 || parts.includes(null)) return null;
  return WEEKDAYS.filter((day) => parts.some((part) => part?.includes(day)));
}

/** Such as "every day", "on weekdays" or "on Mon, Wed". */
export function describeDays(days: Weekday[]): string {
  const [set] = Object.entries(SETS).find(([, some]) => some.join() === days.join()) ?? [];
  return set === "daily" ? "every day" : `on ${set ?? days.map(capitalise).join(", ")}`;
}
