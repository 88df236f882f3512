import { and, eq } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { type AgentRow, events } from "@/db/schema";
import { isConversational } from "@/lib/lifecycle/runs/can-be-asked";
import { can } from "@/lib/model/permissions";
import type { Context } from "@/lib/runtime/runtime";
import { isOwn } from "@/lib/store/agents";
import { CurfewError } from "@/lib/util/errors";

async function isPlainTemplate(db: Reader, agent: AgentRow): Promise<boolean> {
  const [spawned] = await db
    .select({ data: events.data })
    .from(events)
    .where(and(eq(events.agentId, agent.id), eq(events.type, "agent.spawned")));
  return Boolean(spawned?.data.template) && !spawned?.data.isOverridden;
}

/** Waking a finished command runs it again, so the caller must be someone who could have started it. */
export async function requireMayRerun(db: Reader, ctx: Context, agent: AgentRow): Promise<void> {
  const resumesConversation = isConversational(ctx.runtime, agent);
  if (!agent.endedAt || resumesConversation || can(ctx, "restart ended agents")) return;
  const isPerson = ctx.actor.type === "person";
  if (isPerson && (agent.owner?.id === ctx.userId || (await isPlainTemplate(db, agent)))) return;
  if (await isOwn(db, ctx.actor, agent)) return;
  throw new CurfewError(
    "PERMISSION_DENIED",
    `${agent.name} has finished, and waking it would run somebody else's command again.`,
    "Ask an admin to wake it, or to put the command in a template.",
  );
}
