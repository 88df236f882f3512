const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

const SPAN = /^(\d{1,6}) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)( ago)?$/;
const STAMP = /^(\d{4})-(\d\d)-(\d\d)(?:[t ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(z|[+-]\d\d:\d\d)?)?$/;

/**
 * Reads a time as people type it, in the server's time zone unless it names one. A whole day counts
 * from its first moment as a start, and to its last as an end. Null if it is not one, or is ambiguous.
 */
export function parseTime(input: string, edge: "start" | "end", now = new Date()): Date | null {
  const text = input.trim().toLowerCase();
  const day = (year: number, month: number, date: number): Date =>
    new Date(year, month, date + (edge === "end" ? 1 : 0));
  if (text === "today") return day(now.getFullYear(), now.getMonth(), now.getDate());
  if (text === "yesterday") return day(now.getFullYear(), now.getMonth(), now.getDate() - 1);

  const [, amount, unit = ""] = text.match(SPAN) ?? [];
  if (amount) return new Date(Math.max(0, now.getTime() - Number(amount) * (UNIT_MS[unit.charAt(0)] ?? 0)));

  const [, year, month, date, time, zone = ""] = text.match(STAMP) ?? [];
  const parts = [Number(year), Number(month) - 1, Number(date)] as const;
  // Date rolls 30 February over into March instead of refusing it.
  if (!year || parts[0] < 1970 || new Date(...parts).getMonth() !== parts[1]) return null;
  const moment = time ? new Date(`${year}-${month}-${date}T${time}${zone.toUpperCase()}`) : day(...parts);
  return Number.isNaN(moment.getTime()) ? null : moment;
}
