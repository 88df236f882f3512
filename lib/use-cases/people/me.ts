import { authorize } from "@/lib/model/authorize";
import type { Me } from "@/lib/model/shapes/people";
import type { Context } from "@/lib/runtime/runtime";
import { countAwaitingReview } from "@/lib/use-cases/approvals/view";

export async function showCaller(ctx: Context): Promise<Me> {
  authorize(ctx, "list agents");
  return { actor: ctx.actor, role: ctx.role, awaitingReview: await countAwaitingReview(ctx) };
}
