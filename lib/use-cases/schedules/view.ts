import type { Reader } from "@/db/database";
import type { AgentRow, ScheduleRow } from "@/db/schema";
import { presentAgents } from "@/lib/lifecycle/runs/present";
import { comingStopOf, wakeAfter } from "@/lib/lifecycle/schedules/calendar";
import { unstoppableAmong } from "@/lib/lifecycle/schedules/unstoppable";
import { authorize } from "@/lib/model/authorize";
import type { NextCurfew, NextWake, ScheduleView } from "@/lib/model/shapes/schedules";
import type { Context } from "@/lib/runtime/runtime";
import { currentSchedules } from "@/lib/runtime/schedules";
import { allKeptDownBy } from "@/lib/store/schedules";

export async function viewSchedule(db: Reader, row: ScheduleRow): Promise<ScheduleView> {
  const { continues, nextStopAt, putOffTo, isSkipped, hasWarned: _, night, createdAt, ...terms } = row;
  const comingStop = comingStopOf(row);
  const asleep = await allKeptDownBy(db, row);
  return {
    ...terms,
    continue: continues,
    nextStopAt: comingStop.toISOString(),
    nextWakeAt: night?.wakeAt ?? wakeAfter(row, comingStop)?.toISOString() ?? null,
    skippedAt: isSkipped ? nextStopAt.toISOString() : null,
    putOffFrom: putOffTo && !isSkipped ? nextStopAt.toISOString() : null,
    asleep: asleep.length,
    createdAt: createdAt.toISOString(),
  };
}

export async function listSchedules(ctx: Context): Promise<{ schedules: ScheduleView[]; next: null }> {
  authorize(ctx, "read the settings");
  const rows = await currentSchedules(ctx.runtime);
  return { schedules: await Promise.all(rows.map((row) => viewSchedule(ctx.runtime.db, row))), next: null };
}

function seenBy({ workspace }: Context, agents: AgentRow[]): AgentRow[] {
  return agents.filter((agent) => !workspace || agent.workspace === workspace);
}

export async function nextWakeFor(ctx: Context): Promise<NextWake | null> {
  const wakes: NextWake[] = [];
  for (const schedule of await currentSchedules(ctx.runtime)) {
    const { id: scheduleId, name, night } = schedule;
    // One that somebody has paused since stays so.
    const agentIds = seenBy(ctx, await allKeptDownBy(ctx.runtime.db, schedule))
      .filter(({ gate }) => !gate || gate.by.id === scheduleId)
      .map(({ id }) => id);
    if (night && agentIds.length > 0) wakes.push({ scheduleId, name, at: night.wakeAt, agentIds });
  }
  return wakes.sort((a, b) => a.at.localeCompare(b.at))[0] ?? null;
}

/** An agent is told only of those that cover its workspace. */
export async function nextCurfewFor(ctx: Context): Promise<NextCurfew | null> {
  const { runtime } = ctx;
  const [soonest] = (await currentSchedules(runtime))
    .filter(({ workspace }) => !ctx.workspace || (workspace ?? ctx.workspace) === ctx.workspace)
    .sort((a, b) => Number(comingStopOf(a)) - Number(comingStopOf(b)));
  if (!soonest) return null;
  const { id: scheduleId, name, verb, workspace } = soonest;
  const seen = seenBy(ctx, await presentAgents(runtime));
  const unstoppable = unstoppableAmong(runtime, soonest, seen);
  return { scheduleId, name, verb, workspace, at: comingStopOf(soonest).toISOString(), unstoppable };
}
