// Changes to a schedule's next stop alone.
import { z } from "zod";
import { stopAfter, wakeAfter } from "@/lib/lifecycle/schedules/calendar";
import { authorize } from "@/lib/model/authorize";
import { formatDayAndTime } from "@/lib/model/schedule-wording";
import type { ScheduleView } from "@/lib/model/shapes/schedules";
import type { Context } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import { getSchedule, logSchedule, updateSchedule } from "@/lib/store/schedules";
import { lifetime } from "@/lib/util/duration";
import { CurfewError } from "@/lib/util/errors";
import { parseInput, reasonText } from "@/lib/util/parse";
import { viewSchedule } from "./view";

type Answer = Promise<{ schedule: ScheduleView }>;

export const skipSchema = z.strictObject({
  undo: z.boolean().default(false).describe("Take back a skip or a delay."),
  reason: reasonText,
});

export const putOffSchema = z.strictObject({ by: lifetime.prefault("30m"), reason: reasonText });

/** Skipping twice still skips one stop, so that two people who answer one warning do not skip tomorrow's too. */
export function skipNextStop(ctx: Context, id: string, input: unknown = {}): Answer {
  authorize(ctx, "skip or put off a curfew");
  const { undo, reason } = parseInput(skipSchema, input);
  return writeFor(ctx, async (tx) => {
    const before = await getSchedule(tx, id);
    const schedule = await updateSchedule(tx, before, { isSkipped: !undo, putOffTo: null, hasWarned: false });
    const stop = `the stop of “${schedule.name}” at ${formatDayAndTime(schedule.nextStopAt, schedule.zone)}`;
    await logSchedule(tx, ctx, schedule, {
      type: undo ? "schedule.unskipped" : "schedule.skipped",
      reason,
      summary: `${ctx.actor.name} ${undo ? "restored" : "skipped"} ${stop}.`,
    });
    return { schedule: await viewSchedule(tx, schedule) };
  });
}

export function putOffNextStop(ctx: Context, id: string, input: unknown = {}): Answer {
  authorize(ctx, "skip or put off a curfew");
  const { by, reason } = parseInput(putOffSchema, input);
  return writeFor(ctx, async (tx) => {
    const before = await getSchedule(tx, id);
    const { name, zone, nextStopAt } = before;
    if (before.isSkipped)
      throw new CurfewError(
        "FAILED_PRECONDITION",
        `The next stop of “${name}” is skipped.`,
        "Undo that first.",
      );
    const putOffTo = new Date((before.putOffTo ?? nextStopAt).getTime() + by);
    const [wakeAt, following] = [wakeAfter(before, nextStopAt), stopAfter(before, nextStopAt)];
    const limit = wakeAt && wakeAt < following ? wakeAt : following;
    if (putOffTo >= limit)
      throw new CurfewError(
        "FAILED_PRECONDITION",
        `That would be after its ${limit === wakeAt ? "wake" : "next stop"}, at ${formatDayAndTime(limit, zone)}.`,
        "Skip it instead.",
      );
    const schedule = await updateSchedule(tx, before, { putOffTo, hasWarned: false });
    await logSchedule(tx, ctx, schedule, {
      type: "schedule.put-off",
      reason,
      summary: `${ctx.actor.name} put the stop of “${name}” off until ${formatDayAndTime(putOffTo, zone)}.`,
      data: { at: putOffTo },
    });
    return { schedule: await viewSchedule(tx, schedule) };
  });
}
