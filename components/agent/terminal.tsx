import Anser from "anser";
import { type CSSProperties, Fragment, memo, type ReactNode, useLayoutEffect, useRef } from "react";

/** The basic colours as Anser gives them, made readable on the terminal's background. */
const SOFTER: Record<string, string> = {
  "0, 0, 0": "#3b3e48",
  "187, 0, 0": "#ff7f80",
  "0, 187, 0": "#5bd294",
  "187, 187, 0": "#f0c063",
  "0, 0, 187": "#7ca8ff",
  "187, 0, 187": "#d795f0",
  "0, 187, 187": "#62cde0",
  "85, 85, 85": "#8a8d9b",
  "85, 85, 255": "#9cbcff",
};

function colour(rgb: string | null): string | undefined {
  return rgb ? (SOFTER[rgb] ?? `rgb(${rgb})`) : undefined;
}

function styleOf({ fg, bg, decorations }: Anser.AnserJsonEntry): CSSProperties {
  return {
    color: colour(fg),
    backgroundColor: colour(bg),
    fontWeight: decorations.includes("bold") ? 700 : undefined,
    fontStyle: decorations.includes("italic") ? "italic" : undefined,
    opacity: decorations.includes("dim") ? 0.65 : undefined,
    textDecoration: decorations.includes("underline") ? "underline" : undefined,
  };
}

interface TerminalProps {
  text: string;
  label: string;
  /** For a click with a mouse that selects no text. */
  onChoose?: (() => void) | undefined;
}

/** A CLI keeps its input box at the foot of a tall terminal, which would push its output out of view. */
const BLANK_ROWS = /\n(?: *\n){3,}/g;

/** A rule as wide as the terminal would fill several lines of a phone. */
const LONG_RULE = /([─━╌]{24})[─━╌]+/;

function piecesOf(content: string): ReactNode {
  return content.split(/([─━╌]{25,})/).map((part, index) => {
    const start = part.match(LONG_RULE)?.[1];
    if (!start) return part;
    return (
      <Fragment key={index}>
        {start}
        <span className="max-sm:hidden">{part.slice(start.length)}</span>
      </Fragment>
    );
  });
}

/** Output becomes text nodes in styled spans, never markup or links. It follows the end until scrolled up. */
export const Terminal = memo(function Terminal({ text, label, onChoose }: TerminalProps): ReactNode {
  const box = useRef<HTMLPreElement>(null);
  const isFollowing = useRef(true);
  useLayoutEffect(() => {
    if (box.current && isFollowing.current) box.current.scrollTop = box.current.scrollHeight;
  });

  return (
    <pre
      ref={box}
      role="log"
      aria-live="off"
      aria-label={label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isFollowing.current = scrollHeight - scrollTop - clientHeight < 24;
      }}
      onPointerUp={({ pointerType, button }) => {
        if (pointerType === "mouse" && button === 0 && window.getSelection()?.isCollapsed) onChoose?.();
      }}
      className="scheme-dark max-sm:wrap-anywhere max-sm:whitespace-pre-wrap h-72 overflow-auto bg-terminal px-4 py-3 text-terminal-ink text-xs leading-[1.4] -outline-offset-2 sm:h-96"
    >
      {Anser.ansiToJson(text.replace(BLANK_ROWS, "\n\n\n"), { remove_empty: true }).map((piece, index) => (
        <span key={index} style={styleOf(piece)}>
          {piecesOf(piece.content)}
        </span>
      ))}
    </pre>
  );
});
