import { z } from "zod";
import { authorize } from "@/lib/model/authorize";
import { DEFAULT_OPTIONS } from "@/lib/model/default-options";
import type { Impact } from "@/lib/model/shapes/impact";
import type { Context } from "@/lib/runtime/runtime";
import { impactOf } from "@/lib/use-cases/operations/impact";
import { parseInput, queryFlag } from "@/lib/util/parse";
import { pauseAllImpact } from "./pause-all";
import { stopAllImpact, stopAllSchema } from "./stop-all";
import { pausedByPauseAll } from "./unpause-all";

export const fleetPreviewSchema = z.object({
  verb: z.enum(["kill", "force-kill", "pause", "unpause"]),
  includeServices: queryFlag,
  includeProtected: queryFlag,
  acceptLoss: queryFlag,
});

/** The dry runs of Stop all and Pause all, as a read that a dialog can repeat. */
export async function previewFleet(ctx: Context, input: unknown): Promise<{ impact: Impact }> {
  authorize(ctx, "look into agents");
  const { verb, acceptLoss, ...included } = parseInput(fleetPreviewSchema, input);
  if (verb.endsWith("kill"))
    return {
      impact: await stopAllImpact(ctx, stopAllSchema.parse({ ...included, force: verb === "force-kill" })),
    };
  if (verb === "pause") return { impact: await pauseAllImpact(ctx, acceptLoss) };
  const named = await pausedByPauseAll(ctx.runtime.db);
  return { impact: await impactOf(ctx, { verb, options: DEFAULT_OPTIONS, liftsFleetGate: true }, named) };
}
