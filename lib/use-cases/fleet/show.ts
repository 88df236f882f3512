import { authorize } from "@/lib/model/authorize";
import type { FleetStatus } from "@/lib/model/shapes/agents";
import { diskTrouble } from "@/lib/runtime/disk";
import type { Context } from "@/lib/runtime/runtime";
import { loadFleetGate } from "@/lib/store/gates";
import { nextCurfewFor, nextWakeFor } from "@/lib/use-cases/schedules/view";

export async function showFleetGate(ctx: Context): Promise<FleetStatus> {
  authorize(ctx, "list agents");
  return {
    gate: await loadFleetGate(ctx.runtime.db),
    diskTrouble: diskTrouble(ctx.runtime),
    nextCurfew: await nextCurfewFor(ctx),
    nextWake: await nextWakeFor(ctx),
  };
}
