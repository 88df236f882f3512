import { Temporal } from "temporal-polyfill";
import { parseTime } from "./time";

const WALL_TIME = /^(\d{4}-\d\d-\d\d)[t ](\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?$/;

export function dateIn(zone: string, moment: Date): Temporal.PlainDate {
  return Temporal.Instant.fromEpochMilliseconds(moment.getTime()).toZonedDateTimeISO(zone).toPlainDate();
}

/** The first day of the day or month that the text names, and its length. */
function periodOf(
  text: string,
  today: Temporal.PlainDate,
): [Temporal.PlainDate, Temporal.DurationLike] | null {
  if (text === "today") return [today, { days: 1 }];
  if (text === "yesterday") return [today.subtract({ days: 1 }), { days: 1 }];
  if (text === "this month") return [today.with({ day: 1 }), { months: 1 }];
  if (text === "last month") return [today.with({ day: 1 }).subtract({ months: 1 }), { months: 1 }];
  if (/^\d{4}-\d\d$/.test(text)) return [Temporal.PlainDate.from(`${text}-01`), { months: 1 }];
  if (/^\d{4}-\d\d-\d\d$/.test(text)) return [Temporal.PlainDate.from(text), { days: 1 }];
  return null;
}

/** `parseTime`, with days and clock times read in `zone`, or else in this process's. */
export function parseTimeIn(
  input: string,
  edge: "start" | "end",
  zone: string | undefined,
  now = new Date(),
): Date | null {
  const local = parseTime(input, edge, now);
  if (!local || !zone) return local;
  const text = input.trim().toLowerCase();
  const today = dateIn(zone, now);
  const period = periodOf(text, today);
  if (period) {
    const [first, length] = period;
    return new Date((edge === "end" ? first.add(length) : first).toZonedDateTime(zone).epochMilliseconds);
  }
  const [, date, hours, minutes, seconds = 0] = text.match(WALL_TIME) ?? [];
  // What is left, such as 7d or a time with an offset, is the same moment everywhere.
  if (!date) return local;
  const wallTime = Temporal.PlainDateTime.from(date).add({
    hours: Number(hours),
    minutes: Number(minutes),
    milliseconds: Math.round(Number(seconds) * 1000),
  });
  return new Date(wallTime.toZonedDateTime(zone).epochMilliseconds);
}

/** How far the zone's clocks are ahead of UTC now. */
export function utcOffsetMs(zone: string): number {
  return Temporal.Now.zonedDateTimeISO(zone).offsetNanoseconds / 1e6;
}

export function isTimeZone(zone: string): boolean {
  try {
    // Temporal alone also takes a whole timestamp, and Intl alone some old abbreviations.
    new Intl.DateTimeFormat("en", { timeZone: zone });
    Temporal.Now.zonedDateTimeISO(zone);
    return true;
  } catch {
    return false;
  }
}
