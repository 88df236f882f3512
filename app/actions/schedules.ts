"use server";

import { addSchedule, changeSchedule, removeSchedule } from "@/lib/use-cases/schedules/manage";
import { putOffNextStop, skipNextStop } from "@/lib/use-cases/schedules/next-stop";
import { type Answer, asCaller } from "./as-caller";

type OfOne = { id?: unknown } | null;

function split(input: OfOne): [id: string, rest: object] {
  const { id, ...rest } = input ?? {};
  return [String(id), rest];
}

export async function newSchedule(input: unknown): Answer<typeof addSchedule> {
  return asCaller("newSchedule", (ctx) => addSchedule(ctx, input));
}

export async function editSchedule(input: OfOne): Answer<typeof changeSchedule> {
  return asCaller("editSchedule", (ctx) => changeSchedule(ctx, ...split(input)));
}

export async function dropSchedule(id: string): Answer<typeof removeSchedule> {
  return asCaller("dropSchedule", (ctx) => removeSchedule(ctx, String(id)));
}

export async function skipCurfew(input: OfOne): Answer<typeof skipNextStop> {
  return asCaller("skipCurfew", (ctx) => skipNextStop(ctx, ...split(input)));
}

export async function putOffCurfew(input: OfOne): Answer<typeof putOffNextStop> {
  return asCaller("putOffCurfew", (ctx) => putOffNextStop(ctx, ...split(input)));
}
