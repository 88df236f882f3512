import { useWindowVirtualizer } from "@tanstack/react-virtual";
import { type RefObject, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";

interface VisibleLines {
  body: RefObject<HTMLTableSectionElement | null>;
  first: number;
  end: number;
  /** The heights of the lines that are left out. */
  above: number;
  below: number;
}

/** Up to this many lines all are drawn, so that the browser's own search finds them. */
const ALWAYS_DRAWN = 100;

type LineKind = "group" | "agent" | "asking";

/** These must match the rows' classes. On a phone, a row that asks something grows with its text. */
const HEIGHTS = { group: 32, agent: 44, asking: 44 };
const PHONE_HEIGHTS = { group: 32, agent: 68, asking: 126 };
const PHONE = "(width < 40rem)";

/** Which lines of a long table are near the viewport. It also scrolls the cursor's line into view. */
export function useVisibleLines(
  kinds: LineKind[],
  cursorLine: number,
  cursorId: string | null,
): VisibleLines {
  const body = useRef<HTMLTableSectionElement>(null);
  const [layout, setLayout] = useState({ top: 0, isPhone: false });
  useLayoutEffect(() => {
    const top = Math.round((body.current?.getBoundingClientRect().top ?? 0) + window.scrollY);
    const isPhone = window.matchMedia(PHONE).matches;
    if (top !== layout.top || isPhone !== layout.isPhone) setLayout({ top, isPhone });
  });

  const count = kinds.length;
  const isLong = count > ALWAYS_DRAWN;
  const heightOf = (line: number): number =>
    (layout.isPhone ? PHONE_HEIGHTS : HEIGHTS)[kinds[line] ?? "agent"];
  const virtualizer = useWindowVirtualizer({
    count,
    enabled: isLong,
    estimateSize: heightOf,
    // A new function makes the virtualizer measure the heights again.
    getItemKey: (line) => line,
    scrollMargin: layout.top,
    overscan: 15,
  });
  // Only when the cursor is moved: a row that arrives above it must not scroll the page.
  const followCursor = useEffectEvent(
    () => isLong && cursorLine >= 0 && virtualizer.scrollToIndex(cursorLine),
  );
  useEffect(() => {
    if (cursorId) followCursor();
  }, [cursorId]);

  const items = virtualizer.getVirtualItems();
  const [first, last] = [items[0], items.at(-1)];
  if (!isLong || !first || !last)
    return { body, first: 0, end: Math.min(count, ALWAYS_DRAWN), above: 0, below: 0 };
  return {
    body,
    first: first.index,
    end: last.index + 1,
    above: first.start - layout.top,
    below: virtualizer.getTotalSize() - (last.end - layout.top),
  };
}
