import type { Actor, Role } from "@/db/types";
import { authorize } from "@/lib/model/authorize";
import type { Context } from "@/lib/runtime/runtime";
import { countAwaitingReview } from "@/lib/use-cases/approvals/view";

export interface Me {
  actor: Actor;
  role: Role | null;
  /** How many pending requests the caller could review now. */
  awaitingReview: number;
}

export async function showCaller(ctx: Context): Promise<Me> {
  authorize(ctx, "list agents");
  return { actor: ctx.actor, role: ctx.role, awaitingReview: await countAwaitingReview(ctx) };
}
