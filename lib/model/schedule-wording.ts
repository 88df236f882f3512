import type { ScheduleRow } from "@/db/schema";
import { listSome } from "@/lib/util/format";
import { describeDays } from "./weekdays";
import { UNDO_VERBS, VERB_WORDS } from "./wording";

/** How long before a schedule's stop people are warned. */
export const WARNING_MS = 600_000;

type Terms = Pick<ScheduleRow, "verb" | "workspace" | "stop" | "wake" | "days" | "wakeDays" | "zone">;

/** Such as "Hibernate the agents of shop at 19:00 on weekdays, and wake at 08:00 (Europe/Berlin)." */
export function describeSchedule({ verb, workspace, stop, wake, days, wakeDays, zone }: Terms): string {
  const back = wake
    ? `, and ${UNDO_VERBS[verb]} at ${wake}${wakeDays ? ` ${describeDays(wakeDays)}` : ""}`
    : "";
  const whom = workspace ? `the agents of ${workspace}` : "all agents";
  return `${VERB_WORDS[verb].label} ${whom} at ${stop} ${describeDays(days)}${back} (${zone}).`;
}

/** Such as "Mon 19:00", in a named zone or else in the reader's. */
export function formatDayAndTime(at: Date | string, timeZone?: string): string {
  const style = { weekday: "short", hour: "2-digit", minute: "2-digit", timeZone } as const;
  return new Date(at).toLocaleString("en-GB", style);
}

export function describeUnstoppable(names: string[]): string {
  if (names.length === 0) return "";
  const them = names.length === 1 ? "it" : "them";
  return `${listSome(names)} will run on, because Curfew could not start ${them} again. Kill ${them} yourself, or start ${them} from a script.`;
}
