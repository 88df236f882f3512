import { eq } from "drizzle-orm";
import { requests } from "@/db/schema";
import { currentTargets } from "@/lib/lifecycle/requests/sweep";
import { authorize } from "@/lib/model/authorize";
import type { Impact } from "@/lib/model/shapes/impact";
import type { Context } from "@/lib/runtime/runtime";
import { unknownRequest } from "@/lib/store/requests";
import { impactOf } from "./impact";

/** What approving a request would do as things stand now, not as they stood when it was made. */
export async function requestImpact(ctx: Context, id: string): Promise<{ impact: Impact }> {
  authorize(ctx, "look into agents");
  const { db } = ctx.runtime;
  const [request] = id.includes("\0") ? [] : await db.select().from(requests).where(eq(requests.id, id));
  if (!request) throw unknownRequest(id);
  const named = request.status === "pending" ? await currentTargets(db, request) : [];
  return { impact: await impactOf(ctx, request, named) };
}
