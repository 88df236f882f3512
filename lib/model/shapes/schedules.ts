import { z } from "zod";
import { SCHEDULE_VERBS, WEEKDAYS } from "@/db/types";
import { actor, maybeText, next, time } from "./common";

const days = z.array(z.enum(WEEKDAYS));

export const schedule = z
  .object({
    id: z.string(),
    name: z.string(),
    workspace: maybeText.describe("Null for every workspace."),
    verb: z.enum(SCHEDULE_VERBS),
    stop: z.string().describe("A time of day in `zone`, such as 19:00."),
    wake: maybeText,
    days,
    wakeDays: days.nullable().describe("Null where they are the same as `days`."),
    zone: z.string(),
    continue: z.boolean().describe("Its wake tells agents that had not finished their turn to carry on."),
    nextStopAt: time.describe("When it next stops agents, after any skip or delay."),
    nextWakeAt: time.nullable(),
    skippedAt: time.nullable().describe("The coming stop that it will leave out."),
    putOffFrom: time.nullable().describe("When the next stop would have been."),
    asleep: z.int().describe("How many agents it has stopped, and will bring back."),
    createdBy: actor,
    createdAt: time,
  })
  .meta({ id: "Schedule" });

export const oneSchedule = z.object({ schedule });
export const schedulePage = z.object({ schedules: z.array(schedule), next });

export const nextCurfew = schedule.pick({ name: true, verb: true, workspace: true }).extend({
  scheduleId: z.string(),
  at: time,
  unstoppable: z
    .array(z.string())
    .describe("The names of the running agents that it will not be able to stop."),
});

export const nextWake = nextCurfew
  .pick({ scheduleId: true, name: true, at: true })
  .extend({ agentIds: z.array(z.string()).describe("The agents that it will bring back.") });

export type NextWake = z.infer<typeof nextWake>;
export type ScheduleView = z.infer<typeof schedule>;
export type NextCurfew = z.infer<typeof nextCurfew>;
