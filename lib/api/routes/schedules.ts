import { z } from "zod";
import { oneSchedule, schedulePage } from "@/lib/model/shapes/schedules";
import { addScheduleSchema, changeScheduleSchema } from "@/lib/use-cases/schedules/input";
import { addSchedule, changeSchedule, removeSchedule } from "@/lib/use-cases/schedules/manage";
import { putOffNextStop, putOffSchema, skipNextStop, skipSchema } from "@/lib/use-cases/schedules/next-stop";
import { listSchedules } from "@/lib/use-cases/schedules/view";
import { reasonSchema } from "@/lib/util/parse";
import { route } from "../route";

const saved = oneSchedule.extend({ warning: z.string().optional() });

export const scheduleRoutes = [
  route("GET /schedules", { summary: "List schedules", answer: schedulePage }, listSchedules),
  route(
    "POST /schedules",
    { summary: "Add a schedule", input: addScheduleSchema, answer: saved },
    (ctx, { input }) => addSchedule(ctx, input),
  ),
  route(
    "PATCH /schedules/:id",
    { summary: "Change a schedule, by its id or name", input: changeScheduleSchema, answer: saved },
    (ctx, { id, input }) => changeSchedule(ctx, id, input),
  ),
  route(
    "DELETE /schedules/:id",
    { summary: "Remove it", input: reasonSchema, answer: saved },
    (ctx, { id, input }) => removeSchedule(ctx, id, input),
  ),
  route(
    "POST /schedules/:id/skip",
    { summary: "Skip its next stop", input: skipSchema, answer: oneSchedule },
    (ctx, { id, input }) => skipNextStop(ctx, id, input),
  ),
  route(
    "POST /schedules/:id/put-off",
    { summary: "Put its next stop off", input: putOffSchema, answer: oneSchedule },
    (ctx, { id, input }) => putOffNextStop(ctx, id, input),
  ),
];
