import type { AgentRow } from "@/db/schema";
import { authorize } from "@/lib/model/authorize";
import type { AgentView } from "@/lib/model/shapes/agents";
import type { MeterReading } from "@/lib/runtime/meters/meter";
import { meterReadingOf } from "@/lib/runtime/meters/readings";
import type { Context } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import { getAgent, updateAgent } from "@/lib/store/agents";

/** A turn from before this run, or before it was adopted, is no news. After a restart only the screen has its words. */
export function unreadOf(
  agent: AgentRow,
  { finished }: MeterReading,
  lastOutput: string,
): AgentView["unread"] {
  if (!finished || finished.at <= Math.max(Number(agent.readAt), Number(agent.runStartedAt))) return null;
  return { at: new Date(finished.at).toISOString(), lastWords: finished.lastWords || lastOutput };
}

/** It is read for everyone, so only someone who could answer it counts. */
export async function markRead(ctx: Context, id: string): Promise<void> {
  authorize(ctx, "type into terminals");
  await writeFor(ctx, async (tx) => {
    const agent = await getAgent(tx, id);
    // The turn's time is by the agent's clock, which may be another machine's.
    const at = meterReadingOf(ctx.runtime, agent).finished?.at;
    if (at) await updateAgent(tx, agent.id, { readAt: new Date(at) });
  });
}
