import { parseDuration } from "./parse-duration";
import { parseTimeOfDay } from "./time-of-day";

const STAMP = /^(\d{4})-(\d\d)-(\d\d)(?:[t ](\d\d?:\d\d(?::\d\d(?:\.\d+)?)?) ?(z|[+-]\d\d:\d\d)?)?$/;

/**
 * Reads a time as people type it, in the server's time zone unless it names one. A whole day or month counts
 * from its first moment as a start, and to its last as an end. Null if it is not one, or is ambiguous.
 */
export function parseTime(input: string, edge: "start" | "end", now = new Date()): Date | null {
  const text = input.trim().toLowerCase();
  const day = (year: number, month: number, date: number): Date =>
    new Date(year, month, date + (edge === "end" ? 1 : 0));
  if (text === "today") return day(now.getFullYear(), now.getMonth(), now.getDate());
  if (text === "now") return now;
  const month = (year: number, index: number): Date => new Date(year, index + (edge === "end" ? 1 : 0));
  if (text === "this month") return month(now.getFullYear(), now.getMonth());
  if (text === "last month") return month(now.getFullYear(), now.getMonth() - 1);
  if (/^2\d{3}-(0[1-9]|1[0-2])$/.test(text))
    return month(Number(text.slice(0, 4)), Number(text.slice(5)) - 1);
  if (text === "yesterday") return day(now.getFullYear(), now.getMonth(), now.getDate() - 1);

  const agoMs = parseDuration(text.replace(/ ago$/, ""));
  // A capital M is often meant as months.
  if (agoMs !== null && !/\d\s?M(?![a-zA-Z])/.test(input))
    return new Date(Math.max(0, now.getTime() - agoMs));

  const [, year, monthNumber, date, time, zone = ""] = text.match(STAMP) ?? [];
  const parts = [Number(year), Number(monthNumber) - 1, Number(date)] as const;
  // Date rolls 30 February over into March instead of refusing it.
  if (!year || parts[0] < 1970 || parts[0] > 2999 || new Date(...parts).getMonth() !== parts[1]) return null;
  const moment = time
    ? new Date(`${year}-${monthNumber}-${date}T${time.replace(/^\d:/, "0$&")}${zone.toUpperCase()}`)
    : day(...parts);
  return Number.isNaN(moment.getTime()) ? null : moment;
}

/** Why `parseTime` refused a text, and what to write instead. */
export function whyNotATime(input: string): string {
  const text = input.trim();
  if (/^\d\d?[/.-]\d\d?([/.-]\d{2,4})?$/.test(text))
    return `"${text}" is in an ambiguous form: the day comes first in some countries and the month in others; write it year first, as in 2026-12-01`;
  if (/^\d+$/.test(text))
    return `"${text}" is ambiguous: it has no unit; write ${text}d or ${text}h, or a date such as 2026-12-01`;
  if (/^\d+ ?(m|mos?|months?)( ago)?$/i.test(text))
    return `"${text}" is ambiguous: months differ in length; write 30d, 30 min, "last month" or 2026-11`;
  if (STAMP.test(text.toLowerCase())) return `"${text}" is not in the calendar, or not between 1970 and 2999`;
  return `"${text}" is not a time that Curfew can read; write 2026-12-01, 2026-12-01 09:30, 7d, yesterday or "this month"`;
}

/**
 * Reads a time that is to come, in this process's time zone unless it names one. A time of day alone is its next
 * occurrence. Null if it is not one. It may have passed.
 */
export function parseComingTime(input: string, now = new Date()): Date | null {
  const [, day, rest = ""] =
    input
      .trim()
      .toLowerCase()
      .match(/^(?:(today|tomorrow) (?:at )?)?(.*)$/s) ?? [];
  const [hours, minutes] = parseTimeOfDay(rest)?.split(":").map(Number) ?? [];
  // A date alone is refused: nobody would agree on the hour.
  if (hours === undefined) return !day && rest.match(STAMP)?.[4] ? parseTime(input, "start", now) : null;
  const after = (days: number): Date =>
    new Date(now.getFullYear(), now.getMonth(), now.getDate() + days, hours, minutes);
  return day === "tomorrow" || (!day && after(0) <= now) ? after(1) : after(0);
}

export const COMING_TIME_HINT = 'Write 19:00, 7pm, "tomorrow 08:00" or "2027-03-01 19:00".';
