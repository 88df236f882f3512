import { z } from "zod";
import type { Reader } from "@/db/database";
import { type AgentRow, fleetGate } from "@/db/schema";
import { recordBatch } from "@/lib/lifecycle/requests/record";
import { authorize } from "@/lib/model/authorize";
import { DEFAULT_OPTIONS } from "@/lib/model/default-options";
import type { BatchView } from "@/lib/model/shapes/operations";
import type { Context } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import { loadFleetGate } from "@/lib/store/gates";
import { appendEvent } from "@/lib/store/log/append";
import { holdingOperations } from "@/lib/store/operations";
import { stoppedBy } from "@/lib/store/targets";
import { impactOf } from "@/lib/use-cases/operations/impact";
import { dryRunOf, viewRecorded } from "@/lib/use-cases/operations/start";
import { CurfewError } from "@/lib/util/errors";
import { parseInput } from "@/lib/util/parse";

import { fleetPauseSchema } from "./pause-all";

export const unpauseAllSchema = fleetPauseSchema.extend({
  keepPaused: z.boolean().default(false).describe("Lift only the hold on new agents."),
});

export async function pausedByPauseAll(db: Reader): Promise<AgentRow[]> {
  const gate = await loadFleetGate(db);
  return gate ? stoppedBy(db, gate.batchId, "unpause") : [];
}

/** Lifts the fleet's gate, and unpauses exactly the agents that Pause all paused. */
export async function unpauseAll(ctx: Context, input: unknown): Promise<BatchView> {
  authorize(ctx, "pause the whole fleet");
  const { reason, dryRun, keepPaused } = parseInput(unpauseAllSchema, input);
  const order = { verb: "unpause", reason, options: DEFAULT_OPTIONS } as const;
  const named = async (db: Reader): Promise<AgentRow[]> => {
    if (!(await loadFleetGate(db)))
      throw new CurfewError(
        "FAILED_PRECONDITION",
        "The fleet is not paused.",
        "Unpause single agents, or a batch, with `curfew unpause`.",
      );
    return keepPaused ? [] : pausedByPauseAll(db);
  };
  if (dryRun)
    return dryRunOf(await impactOf(ctx, { ...order, liftsFleetGate: true }, await named(ctx.runtime.db)));

  const recorded = await writeFor(ctx, async (tx) => {
    const paused = await named(tx);
    const holders = await holdingOperations(tx);
    if (paused.some(({ id }) => holders.get(id)?.verb === "pause"))
      throw new CurfewError(
        "CONFLICT",
        "Some agents are still being paused.",
        "Try again in a moment. The fleet stays paused.",
      );
    const [lifted] = await tx.delete(fleetGate).returning();
    const summary = `${ctx.actor.name} lifted the fleet's pause${keepPaused ? ", and left its agents paused" : ""}.`;
    await appendEvent(tx, ctx, {
      type: "fleet.unpaused",
      verb: "unpause",
      reason,
      summary,
      data: { batchId: lifted?.gate.batchId },
    });
    return recordBatch(tx, ctx, paused, order);
  });
  return viewRecorded(ctx, recorded);
}
