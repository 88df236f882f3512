import type { Gate } from "@/db/types";
import { authorize } from "@/lib/model/authorize";
import { diskTrouble } from "@/lib/runtime/disk";
import type { Context } from "@/lib/runtime/runtime";
import { loadFleetGate } from "@/lib/store/gates";

export interface FleetView {
  gate: Gate | null;
  diskTrouble: string | null;
}

export async function showFleetGate(ctx: Context): Promise<FleetView> {
  authorize(ctx, "list agents");
  return { gate: await loadFleetGate(ctx.runtime.db), diskTrouble: diskTrouble(ctx.runtime) };
}
