import { isDeepStrictEqual } from "node:util";
import { eq } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { type ScheduleRow, schedules, workspaces } from "@/db/schema";
import { WEEKDAYS } from "@/db/types";
import { termsFor } from "@/lib/lifecycle/requests/terms";
import { type Calendar, freshStopAfter, wakeAfter } from "@/lib/lifecycle/schedules/calendar";
import { eveningRound, scheduleContext } from "@/lib/lifecycle/schedules/rounds";
import { unstoppableAmong } from "@/lib/lifecycle/schedules/unstoppable";
import { authorize } from "@/lib/model/authorize";
import { DEFAULT_OPTIONS } from "@/lib/model/default-options";
import { describeSchedule, describeUnstoppable } from "@/lib/model/schedule-wording";
import type { ScheduleView } from "@/lib/model/shapes/schedules";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import { allSchedules, getSchedule, keptDownBy, logSchedule, updateSchedule } from "@/lib/store/schedules";
import { hasHadAgents } from "@/lib/store/workspaces";
import { ownTimeZone } from "@/lib/util/clock";
import { unique } from "@/lib/util/collections";
import { CurfewError } from "@/lib/util/errors";
import { newId } from "@/lib/util/ids";
import { parseInput, reasonSchema } from "@/lib/util/parse";
import { addScheduleSchema, changeScheduleSchema } from "./input";
import { viewSchedule } from "./view";

type Answer = Promise<{ schedule: ScheduleView; warning?: string }>;

function withoutAbsent<Fields extends object>(
  fields: Fields,
): { [Key in keyof Fields]?: Exclude<Fields[Key], undefined> } {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as never;
}

function calendarOf({ stop, wake, days, wakeDays, zone }: Calendar): Calendar {
  return { stop, wake, days, wakeDays, zone };
}

async function requireSound(
  db: Reader,
  { id, name, verb, stop, wake, wakeDays }: ScheduleRow,
): Promise<void> {
  const invalid = (message: string, hint: string): CurfewError =>
    new CurfewError("INVALID_ARGUMENT", message, hint);
  if (wake && verb === "kill")
    throw invalid("A killed agent cannot be woken.", "Hibernate instead, or leave out the wake.");
  if (wake === stop && !wakeDays)
    throw invalid("It would stop and wake at the same time.", "Give two times.");
  if (wakeDays && !wake) throw invalid("It has days for a wake, and no time.", "Give the time of the wake.");
  if ((await allSchedules(db)).some((other) => other.name === name && other.id !== id))
    throw new CurfewError(
      "CONFLICT",
      `There is already a schedule "${name}".`,
      "Change that one, or choose another name.",
    );
}

/** What would keep it from working with nobody there. */
async function warningFor(db: Reader, runtime: Runtime, schedule: ScheduleRow): Promise<string | undefined> {
  const { workspace, verb } = schedule;
  if (workspace && workspace !== "default") {
    const configured = await db.select().from(workspaces).where(eq(workspaces.name, workspace));
    if (configured.length === 0 && !(await hasHadAgents(db, workspace)))
      return `No agent has ever been in workspace ${workspace}. Check its spelling.`;
  }
  const { named } = await eveningRound(db, runtime, schedule);
  const { grant } = await termsFor(db, scheduleContext(runtime, schedule), verb, named, DEFAULT_OPTIONS);
  const warnings = [
    !grant &&
      `A ${verb} needs approval here, so each stop will wait for a person. To let it go ahead, grant schedules a standing approval, in Settings or with \`curfew standing grant\`.`,
    describeUnstoppable(unstoppableAmong(runtime, schedule, named)),
  ];
  return warnings.filter(Boolean).join(" ") || undefined;
}

/** For a schedule that will no longer bring back those that it has stopped. */
async function leftStoppedWarning(db: Reader, schedule: ScheduleRow): Promise<string | undefined> {
  const commands: string[] = [];
  for (const verb of ["wake", "unpause"] as const) {
    const batchIds = (await keptDownBy(db, schedule, verb)).map((agent) =>
      verb === "wake" ? agent.hibernatedInBatchId : agent.gate?.batchId,
    );
    if (batchIds.length > 0) commands.push(`curfew ${verb} ${unique(batchIds).join(" ")}`);
  }
  return commands.length > 0
    ? `The agents that it stopped stay so. To bring them back: ${commands.join("; ")}`
    : undefined;
}

async function answerWith(db: Reader, { runtime }: Context, schedule: ScheduleRow): Answer {
  return { schedule: await viewSchedule(db, schedule), warning: await warningFor(db, runtime, schedule) };
}

export function addSchedule(ctx: Context, input: unknown): Answer {
  authorize(ctx, "change the settings");
  const { reason, continue: continues = true, name, stop, ...given } = parseInput(addScheduleSchema, input);
  const defaults = {
    workspace: null,
    verb: "hibernate" as const,
    wake: null,
    days: [...WEEKDAYS],
    wakeDays: null,
    zone: ownTimeZone(),
  };
  const terms = { ...defaults, ...withoutAbsent(given), name, stop, continues };
  const createdAt = ctx.runtime.clock.now();
  const schedule: ScheduleRow = {
    ...terms,
    ...freshStopAfter(terms, createdAt),
    id: newId("schedule"),
    night: null,
    createdBy: ctx.actor,
    createdAt,
  };
  return writeFor(ctx, async (tx) => {
    await requireSound(tx, schedule);
    await tx.insert(schedules).values(schedule);
    const summary = `Added the schedule “${name}”. ${describeSchedule(schedule)}`;
    await logSchedule(tx, ctx, schedule, { type: "schedule.added", reason, summary, data: terms });
    return answerWith(tx, ctx, schedule);
  });
}

/** New times begin afresh from now. Agents that it has stopped come back at its next wake. */
export function changeSchedule(ctx: Context, id: string, input: unknown): Answer {
  authorize(ctx, "change the settings");
  const { reason, continue: continues, ...given } = parseInput(changeScheduleSchema, input);
  const changes = withoutAbsent({ ...given, continues, ...(given.wake === null && { wakeDays: null }) });
  return writeFor(ctx, async (tx) => {
    const before = await getSchedule(tx, id);
    const after = { ...before, ...changes };
    await requireSound(tx, after);
    const now = ctx.runtime.clock.now();
    const wakeAt = wakeAfter(after, now)?.toISOString();
    const retimed = !isDeepStrictEqual(calendarOf(before), calendarOf(after)) && {
      ...freshStopAfter(after, now),
      night: before.night && wakeAt ? { ...before.night, wakeAt } : null,
    };
    const schedule = await updateSchedule(tx, before, { ...after, ...retimed });
    const summary = `Changed the schedule “${before.name}”. ${describeSchedule(schedule)}`;
    await logSchedule(tx, ctx, schedule, { type: "schedule.changed", reason, summary, data: changes });
    const answer = await answerWith(tx, ctx, schedule);
    return {
      ...answer,
      warning: (!schedule.night && (await leftStoppedWarning(tx, before))) || answer.warning,
    };
  });
}

export function removeSchedule(ctx: Context, id: string, input: unknown = {}): Answer {
  authorize(ctx, "change the settings");
  const { reason } = parseInput(reasonSchema, input);
  return writeFor(ctx, async (tx) => {
    const row = await getSchedule(tx, id);
    await tx.delete(schedules).where(eq(schedules.id, row.id));
    const summary = `Removed the schedule “${row.name}”.`;
    await logSchedule(tx, ctx, row, { type: "schedule.removed", reason, summary });
    return { schedule: await viewSchedule(tx, row), warning: await leftStoppedWarning(tx, row) };
  });
}
