"use server";

import {
  approveRequest,
  cancelRequest,
  overrideRequest,
  rejectRequest,
} from "@/lib/use-cases/approvals/review";
import { pauseAll } from "@/lib/use-cases/fleet/pause-all";
import { restoreInterrupted } from "@/lib/use-cases/fleet/restore";
import { stopAll } from "@/lib/use-cases/fleet/stop-all";
import { unpauseAll } from "@/lib/use-cases/fleet/unpause-all";
import { cancelOperation, continueOperation } from "@/lib/use-cases/operations/settle";
import { startOperations } from "@/lib/use-cases/operations/start";
import { type Answer, asCaller } from "./as-caller";

interface Review {
  id: string;
  comment: string;
}

export async function startVerb(input: unknown): Answer<typeof startOperations> {
  return asCaller("startVerb", (ctx) => startOperations(ctx, input));
}

export async function continueBlocked(id: string): Answer<typeof continueOperation> {
  return asCaller("continueBlocked", (ctx) => continueOperation(ctx, String(id)));
}

export async function cancelBlocked(id: string): Answer<typeof cancelOperation> {
  return asCaller("cancelBlocked", (ctx) => cancelOperation(ctx, String(id)));
}

export async function approve(review: Review): Answer<typeof approveRequest> {
  return asCaller("approve", (ctx) => approveRequest(ctx, String(review?.id), { comment: review?.comment }));
}

export async function reject(review: Review): Answer<typeof rejectRequest> {
  return asCaller("reject", (ctx) => rejectRequest(ctx, String(review?.id), { comment: review?.comment }));
}

export async function override(review: Review): Answer<typeof overrideRequest> {
  return asCaller("override", (ctx) => overrideRequest(ctx, String(review?.id), { reason: review?.comment }));
}

export async function takeBack(review: Review): Answer<typeof cancelRequest> {
  return asCaller("takeBack", (ctx) => cancelRequest(ctx, String(review?.id), { comment: review?.comment }));
}

export async function stopFleet(input: unknown): Answer<typeof stopAll> {
  return asCaller("stopFleet", (ctx) => stopAll(ctx, input));
}

export async function pauseFleet(input: unknown): Answer<typeof pauseAll> {
  return asCaller("pauseFleet", (ctx) => pauseAll(ctx, input));
}

export async function unpauseFleet(input: unknown): Answer<typeof unpauseAll> {
  return asCaller("unpauseFleet", (ctx) => unpauseAll(ctx, input));
}

export async function restoreFleet(input: unknown): Answer<typeof restoreInterrupted> {
  return asCaller("restoreFleet", (ctx) => restoreInterrupted(ctx, input));
}
