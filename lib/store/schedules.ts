import { eq } from "drizzle-orm";
import type { Reader, Transaction } from "@/db/database";
import { type AgentRow, type ScheduleRow, schedules } from "@/db/schema";
import { CurfewError } from "@/lib/util/errors";
import { appendEvent, type NewEvent, type Origin } from "./log/append";
import { stoppedBy } from "./targets";

export function allSchedules(db: Reader): Promise<ScheduleRow[]> {
  return db.select().from(schedules).orderBy(schedules.name);
}

export async function getSchedule(db: Reader, idOrName: string): Promise<ScheduleRow> {
  const all = await allSchedules(db);
  const found = all.find(({ id }) => id === idOrName) ?? all.find(({ name }) => name === idOrName);
  if (found) return found;
  throw new CurfewError("NOT_FOUND", `There is no schedule "${idOrName}".`, "`curfew schedules` lists them.");
}

export async function updateSchedule(
  tx: Transaction,
  schedule: ScheduleRow,
  changes: Partial<ScheduleRow>,
): Promise<ScheduleRow> {
  await tx.update(schedules).set(changes).where(eq(schedules.id, schedule.id));
  return { ...schedule, ...changes };
}

/** The agents that it has stopped, and that nothing has brought back or ended since. */
export async function keptDownBy(
  db: Reader,
  { night }: ScheduleRow,
  wayBack: "wake" | "unpause",
): Promise<AgentRow[]> {
  const kept: AgentRow[] = [];
  for (const batchId of night?.batchIds ?? []) kept.push(...(await stoppedBy(db, batchId, wayBack)));
  return kept;
}

export async function allKeptDownBy(db: Reader, schedule: ScheduleRow): Promise<AgentRow[]> {
  return [...(await keptDownBy(db, schedule, "wake")), ...(await keptDownBy(db, schedule, "unpause"))];
}

export function logSchedule(
  tx: Transaction,
  origin: Origin,
  { id, name, workspace }: ScheduleRow,
  event: Pick<NewEvent, "type" | "summary" | "reason" | "data">,
): Promise<void> {
  return appendEvent(tx, origin, { workspace, ...event, data: { scheduleId: id, name, ...event.data } });
}
