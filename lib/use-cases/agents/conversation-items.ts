import type { Entry } from "@/lib/backends/harnesses/records/entries";
import type { ConversationItem } from "@/lib/model/shapes/spend";
import { isFromCurfew } from "@/lib/model/task";
import { resultKeyOf } from "@/lib/runtime/meters/loop-finder";
import { withoutColour } from "@/lib/util/terminal-text";

const MAX_TEXT_LENGTH = 50_000;

function readable(text: string): string {
  const kept =
    text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH)}\n(The rest is left out.)` : text;
  // A control character would act on the terminal that prints it.
  return withoutColour(kept).replace(/[^\P{Cc}\n\t]/gu, "");
}

/** Pairs each call with its result, and folds repeats into one item. */
export function itemsOf(entries: Entry[]): ConversationItem[] {
  const results = new Map(
    entries.flatMap((entry) => (entry.kind === "result" ? [[entry.callId, entry]] : [])),
  );
  const seenCalls = new Set<string>();
  const items: ConversationItem[] = [];
  let lastKey = "";
  for (const entry of entries) {
    const at = new Date(entry.at).toISOString();
    const last = items.at(-1);
    if (entry.kind === "prompt")
      items.push({ kind: "prompt", at, text: readable(entry.text), isFromCurfew: isFromCurfew(entry.text) });
    if (entry.kind === "reply" || entry.kind === "error")
      items.push({ kind: entry.kind, at, text: readable(entry.text) });
    if (entry.kind !== "call" || seenCalls.has(entry.callId)) continue;
    seenCalls.add(entry.callId);
    const result = results.get(entry.callId);
    const key = result ? entry.fingerprint + resultKeyOf(result.text, result.isError) : entry.callId;
    if (last?.kind === "call" && key === lastKey) last.count++;
    else
      items.push({
        kind: "call",
        at,
        tool: readable(entry.tool),
        text: entry.summary,
        result: result ? readable(result.text) : null,
        isError: result?.isError ?? false,
        count: 1,
      });
    lastKey = key;
  }
  return items;
}
