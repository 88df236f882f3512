import type { AgentRow } from "@/db/schema";
import type { Cursor, Entry } from "@/lib/backends/harnesses/records/entries";
import type { Runtime } from "@/lib/runtime/runtime";
import { storedMeterOf } from "@/lib/store/spend";
import type { KnownConversation, TranscriptSource } from "./transcripts";

const FIRST_READ_BYTES = 2 ** 20;
const MAX_READ_BYTES = 32 * 2 ** 20;

/** Oldest first. */
export async function conversationsOf(runtime: Runtime, agent: AgentRow): Promise<KnownConversation[]> {
  // The row may be older than the last save of a meter that has closed since.
  const meter = runtime.meters.find(agent.id) ?? (await storedMeterOf(runtime.db, agent.id));
  return meter?.metered?.conversations ?? [];
}

async function readFrom(
  runtime: Runtime,
  source: TranscriptSource,
  { harness, file }: KnownConversation,
  offset: number,
  end: number,
): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (let cursor: Cursor | null = { offset, memory: {} }; cursor; ) {
    const slice = await source.read(harness, file, cursor, end);
    entries.push(...slice.entries.filter(({ kind }) => kind !== "usage"));
    cursor = slice.isAtEnd ? null : slice.cursor;
    // Not after the last slice, or a stop that reads a short transcript would give way to itself.
    if (cursor) await runtime.rightOfWay.giveWay();
  }
  return entries;
}

/** A fork begins with a copy of the conversation that it came from. */
function withoutCopies(earlier: Entry[], later: Entry[]): Entry[] {
  const keyOf = (entry: Entry): string => `${entry.at} ${entry.kind}`;
  const copied = new Set(later.map(keyOf));
  return [...earlier.filter((entry) => !copied.has(keyOf(entry))), ...later];
}

/** Reads back from the end of the latest conversation, and only as far as it has to. Null if no file is left. */
export async function readLatest(
  runtime: Runtime,
  source: TranscriptSource,
  conversations: KnownConversation[],
  suffice: (entries: Entry[], bytes: number) => boolean,
  firstBytes = FIRST_READ_BYTES,
): Promise<{ entries: Entry[]; hasEarlier: boolean } | null> {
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
      bytes = Math.min(size, allowance, Math.max(firstBytes, 4 * bytes));
      entries = withoutCopies(await readFrom(runtime, source, conversation, size - bytes, size), later);
      isEnough = bytes === allowance || suffice(entries, bytes);
    }
    allowance -= bytes;
    hasEarlier = isEnough;
    if (isEnough) break;
  }
  return hasFile ? { entries, hasEarlier } : null;
}
