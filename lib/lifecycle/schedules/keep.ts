// Brings about what a schedule says should hold now, however much time has passed since it was last looked at.

import { and, inArray } from "drizzle-orm";
import type { Reader, Transaction } from "@/db/database";
import { type OperationRow, operations, type ScheduleRow } from "@/db/schema";
import { describeUnstoppable, formatDayAndTime, WARNING_MS } from "@/lib/model/schedule-wording";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { logSchedule, updateSchedule } from "@/lib/store/schedules";
import { formatCountdown, listSome, plural } from "@/lib/util/format";
import { freshStopAfter, lastStopBy, wakeAfter } from "./calendar";
import { bringAgentsBack, eveningRound, pauseThoseAwake, scheduleContext, stopAgents } from "./rounds";
import { unstoppableAmong } from "./unstoppable";

const LATE_MS = 60_000;

function stopTimeOf({ isSkipped, putOffTo, nextStopAt }: ScheduleRow): Date {
  return isSkipped ? nextStopAt : (putOffTo ?? nextStopAt);
}

async function hasAny(db: Reader, batchIds: string[], statuses: OperationRow["status"][]): Promise<boolean> {
  const isMatch = and(inArray(operations.batchId, batchIds), inArray(operations.status, statuses));
  return (await db.select({ id: operations.id }).from(operations).where(isMatch).limit(1)).length > 0;
}

/** An agent that is still on its way down could not be told to come back. */
async function isMorning(db: Reader, { night }: ScheduleRow, now: Date): Promise<boolean> {
  if (!night || new Date(night.wakeAt) > now) return false;
  return !(await hasAny(db, night.batchIds, ["running"]));
}

async function isCheckDue(db: Reader, { night }: ScheduleRow): Promise<boolean> {
  if (!night?.uncheckedBatchIds?.length) return false;
  return !(await hasAny(db, night.uncheckedBatchIds, ["awaiting-approval", "running"]));
}

function isWarningDue(schedule: ScheduleRow, now: Date): boolean {
  return (
    !schedule.hasWarned && !schedule.isSkipped && stopTimeOf(schedule).getTime() - now.getTime() <= WARNING_MS
  );
}

export async function hasWorkDue(db: Reader, schedule: ScheduleRow, now: Date): Promise<boolean> {
  return (
    stopTimeOf(schedule) <= now ||
    isWarningDue(schedule, now) ||
    (await isCheckDue(db, schedule)) ||
    isMorning(db, schedule, now)
  );
}

/** Only the latest stop that has passed counts, and only while its night lasts. */
async function passEvening(
  tx: Transaction,
  ctx: Context,
  schedule: ScheduleRow,
  now: Date,
): Promise<ScheduleRow> {
  const latest = lastStopBy(schedule, now);
  const isAwaitedOne = latest <= schedule.nextStopAt;
  const next = freshStopAfter(schedule, now);
  if (isAwaitedOne && schedule.isSkipped) return updateSchedule(tx, schedule, next);
  const wakeAt = wakeAfter(schedule, latest);
  if (wakeAt && wakeAt <= now) {
    await logSchedule(tx, ctx, schedule, {
      type: "schedule.missed",
      summary: `Curfew was not running from its stop at ${formatDayAndTime(latest, schedule.zone)} until after its wake, so nothing was stopped.`,
    });
    return updateSchedule(tx, schedule, next);
  }
  const dueAt = isAwaitedOne ? stopTimeOf(schedule) : latest;
  const isLate = now.getTime() - dueAt.getTime() > LATE_MS;
  const stopped = await stopAgents(tx, ctx, schedule, isLate ? dueAt : undefined);
  // Those of a morning that was missed sleep on until the next.
  const batchIds = [...(schedule.night?.batchIds ?? []), ...stopped];
  return updateSchedule(tx, schedule, {
    ...next,
    night: wakeAt && { batchIds, wakeAt: wakeAt.toISOString(), uncheckedBatchIds: stopped },
  });
}

async function warn(tx: Transaction, ctx: Context, schedule: ScheduleRow, now: Date): Promise<void> {
  await updateSchedule(tx, schedule, { hasWarned: true });
  const { named } = await eveningRound(tx, ctx.runtime, schedule);
  const names = named.map(({ name }) => name);
  if (names.length === 0) return;
  const at = stopTimeOf(schedule);
  await logSchedule(tx, ctx, schedule, {
    type: "schedule.warned",
    summary:
      `${ctx.actor.name} will ${schedule.verb} ${plural(names.length, "agent")} ${formatCountdown(at.getTime() - now.getTime())}: ${listSome(names)}. It can be skipped or put off until then. ${describeUnstoppable(unstoppableAmong(ctx.runtime, schedule, named))}`.trim(),
    data: { at, time: `${formatDayAndTime(at, schedule.zone).slice(-5)} (${schedule.zone})` },
  });
}

/** The row is read and changed in the transaction that acts, so nothing is done twice, even among replicas. */
export async function keepSchedule(
  tx: Transaction,
  runtime: Runtime,
  stored: ScheduleRow,
  now: Date,
): Promise<void> {
  const ctx = scheduleContext(runtime, stored);
  const schedule = stopTimeOf(stored) <= now ? await passEvening(tx, ctx, stored, now) : stored;
  if (await isMorning(tx, schedule, now)) {
    await bringAgentsBack(tx, ctx, schedule);
    await updateSchedule(tx, schedule, { night: null });
  } else if (schedule.night && (await isCheckDue(tx, schedule))) {
    const { uncheckedBatchIds = [], ...night } = schedule.night;
    const batchIds = [...night.batchIds, ...(await pauseThoseAwake(tx, ctx, schedule, uncheckedBatchIds))];
    await updateSchedule(tx, schedule, { night: { ...night, batchIds } });
  }
  if (isWarningDue(schedule, now)) await warn(tx, ctx, schedule, now);
}
