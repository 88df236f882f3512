import { z } from "zod";
import type { AgentRow } from "@/db/schema";
import type { Cursor, Entry } from "@/lib/backends/harnesses/records/entries";
import {
  type KnownConversation,
  recordingCliOf,
  type TranscriptSource,
  transcriptsOf,
} from "@/lib/lifecycle/runs/transcripts";
import { authorize } from "@/lib/model/authorize";
import { isLive } from "@/lib/model/phases";
import type { ConversationView } from "@/lib/model/shapes/spend";
import { agentCall } from "@/lib/runtime/replicas/owner-call";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { getAgent, requireOwn } from "@/lib/store/agents";
import { storedMeterOf } from "@/lib/store/spend";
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

const FIRST_READ_BYTES = 2 ** 20;
const MAX_READ_BYTES = 32 * 2 ** 20;

const nothing = (unavailable: string): ConversationView => ({ items: [], hasEarlier: false, unavailable });

async function readFrom(
  runtime: Runtime,
  source: TranscriptSource,
  { harness, file }: KnownConversation,
  offset: number,
  end: number,
): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (let cursor: Cursor | null = { offset, memory: {} }; cursor; await runtime.rightOfWay.giveWay()) {
    const slice = await source.read(harness, file, cursor, end);
    entries.push(...slice.entries.filter(({ kind }) => kind !== "usage"));
    cursor = slice.isAtEnd ? null : slice.cursor;
  }
  return entries;
}

/** A fork begins with a copy of the conversation that it came from. */
function withoutCopies(earlier: Entry[], later: Entry[]): Entry[] {
  const keyOf = (entry: Entry): string => `${entry.at} ${entry.kind}`;
  const copied = new Set(later.map(keyOf));
  return [...earlier.filter((entry) => !copied.has(keyOf(entry))), ...later];
}

/** Reads back from the end of its latest conversation, and only as far as it has to. */
async function readLatest(
  runtime: Runtime,
  source: TranscriptSource,
  conversations: KnownConversation[],
  last: number,
): Promise<ConversationView> {
  let entries: Entry[] = [];
  let [allowance, hasEarlier, hasFile] = [MAX_READ_BYTES, false, false];
  for (const conversation of conversations.toReversed()) {
    const size = (await source.list(conversation.harness, conversation.file)).find(
      ({ subagent }) => !subagent,
    )?.size;
    if (size === undefined) continue;
    hasFile = true;
    const later = entries;
    let [bytes, isEnough] = [0, false];
    while (bytes < size && !isEnough) {
      bytes = Math.min(size, allowance, Math.max(FIRST_READ_BYTES, 4 * bytes));
      entries = withoutCopies(await readFrom(runtime, source, conversation, size - bytes, size), later);
      isEnough = bytes === allowance || itemsOf(entries).length > last;
    }
    allowance -= bytes;
    hasEarlier = isEnough;
    if (isEnough) break;
  }
  if (!hasFile) return nothing("Its CLI's transcript is no longer there.");
  return { items: itemsOf(entries).slice(-last), hasEarlier, unavailable: null };
}

function whyNoConversation(runtime: Runtime, agent: AgentRow): string {
  if (!recordingCliOf(runtime, agent)) return "It keeps no transcript that Curfew can read.";
  return isLive(agent) ? "No conversation of it has been found yet." : "No conversation of it was found.";
}

export const conversationOf = agentCall(
  "conversation",
  async ({ runtime }, agent, last: number): Promise<ConversationView> => {
    // The row may be older than the last save of a meter that has closed since.
    const meter = runtime.meters.find(agent.id) ?? (await storedMeterOf(runtime.db, agent.id));
    const conversations = meter?.metered?.conversations ?? [];
    const source = transcriptsOf(runtime, agent);
    if (agent.metered?.purgedRun === agent.runId) return nothing("Its conversation was purged.");
    if (!source) return nothing("Its backend gives no way to read its transcript.");
    return conversations.length > 0
      ? readLatest(runtime, source, conversations, last)
      : nothing(whyNoConversation(runtime, agent));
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
