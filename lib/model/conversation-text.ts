import type { ConversationItem } from "./shapes/spend";

export function speakerOf(item: Exclude<ConversationItem, { kind: "call" }>): string {
  if (item.kind === "prompt") return item.isFromCurfew ? "Curfew" : "Prompt";
  return item.kind === "reply" ? "Reply" : "Error";
}

/** For the CLI and for models. What was said is indented, so that it cannot pass for another speaker's heading. */
export function conversationAsText(items: ConversationItem[]): string {
  const parts = items.map((item, index) => {
    if (item.kind !== "call") return `\n${speakerOf(item)}:\n${item.text.replace(/^(?=.)/gm, "  ")}`;
    const notes = [item.isError && "failed", item.count > 1 && `${item.count} times`]
      .filter(Boolean)
      .join(", ");
    return `${items[index - 1]?.kind === "call" ? "" : "\n"}· ${item.tool} ${item.text}${notes && ` (${notes})`}`;
  });
  return parts.join("\n").trim();
}
