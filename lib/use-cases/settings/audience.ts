import { type Notice, noticeOf } from "@/lib/model/notice";
import { can } from "@/lib/model/permissions";
import type { EventView } from "@/lib/model/shapes/log";
import type { Context } from "@/lib/runtime/runtime";

/** A request is shown to those who can decide it, a decision to whoever asked, and the rest to every operator. */
export function noticeFor(ctx: Context, event: EventView): Notice | null {
  const notice = noticeOf(event);
  if (notice?.topic !== "requests") return can(ctx, "request operations") ? notice : null;
  const { awaited, requesterId } = event.data;
  const isConcerned = Array.isArray(awaited)
    ? awaited.includes(ctx.actor.id)
    : requesterId === ctx.actor.id && event.actor.id !== ctx.actor.id;
  return isConcerned ? notice : null;
}
