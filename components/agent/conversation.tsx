import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import { speakerOf } from "@/lib/model/conversation-text";
import type { ConversationItem } from "@/lib/model/shapes/spend";
import { Button } from "../ui/button";
import { Name, Tag, Timestamp } from "../ui/text";

const AT_END_PX = 24;

function Call({ call }: { call: Extract<ConversationItem, { kind: "call" }> }): ReactNode {
  const { tool, text, result, isError, count } = call;
  return (
    <details className="group text-xs">
      <summary className="flex h-6 cursor-pointer items-center gap-2 rounded text-muted hover:text-ink">
        <ChevronRight className="size-3 shrink-0 group-open:rotate-90" />
        <bdi className="max-w-1/3 shrink-0 truncate font-medium">{tool}</bdi>
        <span className="truncate">
          <Name>{text}</Name>
        </span>
        {isError && <span className="shrink-0 text-danger">failed</span>}
        {count > 1 && <Tag>{count} times</Tag>}
      </summary>
      <pre className="wrap-anywhere my-1 ml-5 whitespace-pre-wrap rounded-md border bg-page px-2.5 py-2 font-mono">
        {`${text}\n\n${result === null ? "No result yet." : result || "No output."}`}
      </pre>
    </details>
  );
}

function Said({ item }: { item: Exclude<ConversationItem, { kind: "call" }> }): ReactNode {
  const isPrompt = item.kind === "prompt";
  return (
    <div
      className={clsx(
        "my-2",
        isPrompt && "rounded-md border-l-2 px-3 py-2",
        isPrompt && (item.isFromCurfew ? "bg-hover" : "border-accent bg-accent/8"),
      )}
    >
      <p className={isPrompt ? "mb-0.5 text-muted text-xs" : "sr-only"}>
        {speakerOf(item)} · <Timestamp at={item.at} withDay={false} />
      </p>
      <p
        dir="auto"
        className={clsx("wrap-anywhere whitespace-pre-wrap", item.kind === "error" && "text-danger")}
      >
        {item.text}
      </p>
    </div>
  );
}

/** It follows the end, unless the reader has scrolled up. */
export function Conversation({
  items,
  onEarlier,
}: {
  items: ConversationItem[];
  onEarlier?: () => void;
}): ReactNode {
  const box = useRef<HTMLElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current && items.length > 0) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [items]);
  const seen = new Map<string, number>();
  // Not the index, which shifts as the conversation grows and would close an open call.
  const keyOf = ({ at, kind }: ConversationItem): string =>
    `${at} ${kind} ${seen.set(at, (seen.get(at) ?? 0) + 1).get(at)}`;
  return (
    <section
      ref={box}
      aria-label="What was said"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
      tabIndex={0}
      className="relative max-h-[62vh] min-h-40 overflow-y-auto border-b px-4 py-2 -outline-offset-2"
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isAtEnd.current = scrollHeight - scrollTop - clientHeight < AT_END_PX;
      }}
    >
      {onEarlier && (
        <Button size="small" className="my-1" onClick={onEarlier}>
          Show earlier
        </Button>
      )}
      {items.map((item) =>
        item.kind === "call" ? (
          <Call key={keyOf(item)} call={item} />
        ) : (
          <Said key={keyOf(item)} item={item} />
        ),
      )}
    </section>
  );
}
