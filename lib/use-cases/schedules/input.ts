import { z } from "zod";
import { SCHEDULE_VERBS } from "@/db/types";
import { parseDays } from "@/lib/model/weekdays";
import { label, plainText, reasonText } from "@/lib/util/parse";
import { NOT_A_TIME_OF_DAY, parseTimeOfDay } from "@/lib/util/time-of-day";

function readWith<Value>(read: (text: string) => Value | null, problem: string) {
  return (text: string, context: z.RefinementCtx): Value => {
    const value = read(text);
    if (value === null) context.addIssue(problem);
    return value ?? z.NEVER;
  };
}

/** An abbreviation such as EST or IST is refused: it may mean another place, or miss daylight saving. */
function namedZone(text: string): string | null {
  try {
    const { timeZone } = new Intl.DateTimeFormat("en", { timeZone: text.trim() }).resolvedOptions();
    if (timeZone === "UTC") return timeZone;
    // Some zones resolve to a name that their city no longer has.
    return text.includes("/")
      ? timeZone.toLowerCase() === text.trim().toLowerCase()
        ? timeZone
        : text.trim()
      : null;
  } catch {
    return null;
  }
}

const timeOfDay = plainText(20).transform(readWith(parseTimeOfDay, NOT_A_TIME_OF_DAY));

const days = z
  .union([plainText(200), z.array(plainText(20)).max(20)])
  .transform(String)
  .transform(readWith(parseDays, "must be days, such as weekdays, daily, mon-thu or sat,sun"));

const terms = z.strictObject({
  name: label.refine((name) => !/^\.+$/.test(name), "must be more than dots"),
  workspace: label.nullable().describe("Null, the default, for every workspace."),
  verb: z.enum(SCHEDULE_VERBS).describe("Hibernate by default."),
  stop: timeOfDay.describe("A time of day, such as 19:00."),
  wake: timeOfDay.nullable(),
  days: days.describe("Such as `weekdays` or `mon-thu`, or a list. Every day by default."),
  wakeDays: days.nullable().describe("The days of the wake, where they are not those of the stop."),
  zone: plainText(100)
    .transform(readWith(namedZone, "must be a time zone's name, such as Europe/Berlin or UTC"))
    .describe("The server's by default."),
  continue: z
    .boolean()
    .describe("Tell agents that had not finished their turn to carry on. True by default."),
});

export const changeScheduleSchema = terms.partial().extend({ reason: reasonText });
export const addScheduleSchema = changeScheduleSchema.extend({
  name: terms.shape.name,
  stop: terms.shape.stop,
});
