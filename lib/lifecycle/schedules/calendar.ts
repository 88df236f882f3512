// When a schedule stops and wakes. A time that the clocks skip moves on by the gap, and one that they repeat counts once.

import type { ScheduleRow } from "@/db/schema";
import { WEEKDAYS, type Weekday } from "@/db/types";
import { dateIn } from "@/lib/util/zoned-time";

export type Calendar = Pick<ScheduleRow, "stop" | "wake" | "days" | "wakeDays" | "zone">;

/** Every occurrence from eight days before `moment` to eight days after, in order. */
function around(moment: Date, zone: string, time: string, days: Weekday[]): Date[] {
  const today = dateIn(zone, moment);
  return Array.from({ length: 17 }, (_, index) => today.add({ days: index - 8 }))
    .filter(({ dayOfWeek }) => days.includes(WEEKDAYS[dayOfWeek - 1] as Weekday))
    .map((date) => new Date(date.toZonedDateTime({ timeZone: zone, plainTime: time }).epochMilliseconds));
}

export function stopAfter({ zone, stop, days }: Calendar, moment: Date): Date {
  return around(moment, zone, stop, days).find((at) => at > moment) as Date;
}

export function lastStopBy({ zone, stop, days }: Calendar, moment: Date): Date {
  return around(moment, zone, stop, days).findLast((at) => at <= moment) as Date;
}

export function wakeAfter({ zone, wake, days, wakeDays }: Calendar, moment: Date): Date | null {
  return wake ? (around(moment, zone, wake, wakeDays ?? days).find((at) => at > moment) ?? null) : null;
}

/** When it will really stop agents next. */
export function comingStopOf(schedule: ScheduleRow): Date {
  const { isSkipped, putOffTo, nextStopAt } = schedule;
  return isSkipped ? stopAfter(schedule, nextStopAt) : (putOffTo ?? nextStopAt);
}

/** The columns for a stop that nobody has skipped, put off or been warned of. */
export function freshStopAfter(
  calendar: Calendar,
  moment: Date,
): Pick<ScheduleRow, "nextStopAt" | "putOffTo" | "isSkipped" | "hasWarned"> {
  return { nextStopAt: stopAfter(calendar, moment), putOffTo: null, isSkipped: false, hasWarned: false };
}
