import { z } from "zod";
import type { AgentRow } from "@/db/schema";
import { conversationsOf, readLatest } from "@/lib/lifecycle/runs/latest-entries";
import { recordingCliOf, transcriptsOf } from "@/lib/lifecycle/runs/transcripts";
import { authorize } from "@/lib/model/authorize";
import { isLive } from "@/lib/model/phases";
import type { ConversationView } from "@/lib/model/shapes/spend";
import { agentCall } from "@/lib/runtime/replicas/owner-call";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { getAgent, requireOwn } from "@/lib/store/agents";
import { parseInput } from "@/lib/util/parse";
import { itemsOf } from "./conversation-items";

export const conversationSchema = z.object({
  last: z.coerce
    .number()
    .int("must be a whole number")
    .min(1, "must be at least 1")
    .max(2000, "must be at most 2000")
    .default(100)
    .describe("How many of the latest items."),
});

const nothing = (unavailable: string): ConversationView => ({ items: [], hasEarlier: false, unavailable });

function whyNoConversation(runtime: Runtime, agent: AgentRow): string {
  if (!recordingCliOf(runtime, agent)) return "It keeps no transcript that Curfew can read.";
  return isLive(agent) ? "No conversation of it has been found yet." : "No conversation of it was found.";
}

export const conversationOf = agentCall(
  "conversation",
  async ({ runtime }, agent, last: number): Promise<ConversationView> => {
    const conversations = await conversationsOf(runtime, agent);
    const source = transcriptsOf(runtime, agent);
    if (agent.metered?.purgedRun === agent.runId) return nothing("Its conversation was purged.");
    if (!source) return nothing("Its backend gives no way to read its transcript.");
    if (conversations.length === 0) return nothing(whyNoConversation(runtime, agent));
    const read = await readLatest(runtime, source, conversations, (some) => itemsOf(some).length > last);
    if (!read) return nothing("Its CLI's transcript is no longer there.");
    return { items: itemsOf(read.entries).slice(-last), hasEarlier: read.hasEarlier, unavailable: null };
  },
);

/** Curfew keeps no copy: this is read from the CLI's own files each time. */
export async function readConversation(
  ctx: Context,
  agentId: string,
  input: unknown,
): Promise<ConversationView> {
  authorize(ctx, "read conversations");
  const { last } = parseInput(conversationSchema, input);
  const agent = await getAgent(ctx.runtime.db, agentId);
  await requireOwn(ctx.runtime.db, ctx.actor, agent);
  return conversationOf.for(ctx, agent, last);
}
