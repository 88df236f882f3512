import { withoutColour, withoutDimText } from "@/lib/util/terminal-text";
import type { InputBox, Prompt } from "./harness";

interface BoxShape {
  /** How the rows above the box end. Earlier messages look like its first row, but have no such frame. */
  above: RegExp;
  /** How its first row begins. */
  marker: RegExp;
  /** The row that ends it. */
  below: RegExp;
  /** What it shows when it is empty. */
  placeholder: RegExp;
}

/** A box further than this from the bottom of the screen is an old one that has scrolled up. */
const MAX_FOOTER_ROWS = 12;

export const RULE = /(^|\n) *[╭╰]?[─━]{8,}.*$/;

export function framedInput({ above, marker, below, placeholder }: BoxShape): Prompt["findInput"] {
  return (screen) => {
    const rows = withoutColour(screen).split("\n");
    const top = rows.findLastIndex(
      (row, index) => marker.test(row) && above.test(rows.slice(Math.max(0, index - 4), index).join("\n")),
    );
    const end = rows.findIndex((row, index) => index > top && below.test(row));
    if (top === -1 || end === -1 || rows.slice(end).filter((row) => row.trim()).length > MAX_FOOTER_ROWS)
      return null;
    const contentOf = (lines: string[]): string =>
      lines
        .slice(top, end)
        .join("\n")
        .replace(marker, "")
        .replace(/│ *$|^ *│/gm, "")
        .trim();
    const shown = contentOf(rows);
    // Hints and suggestions are dim, apart from the one character under the cursor.
    const bright = contentOf(withoutDimText(screen).split("\n"));
    const isHint = placeholder.test(shown) || (bright !== shown && bright.length <= 1);
    return { text: isHint ? "" : shown, row: top - 1 };
  };
}

/** For a program that reads a line after a prompt, such as `> `. */
export function lineInput(marker: RegExp): Prompt["findInput"] {
  return (screen, cursorLine): InputBox | null => {
    const rows = screen.split("\n");
    // The terminal drops the space that ends a prompt.
    const line = `${withoutDimText(cursorLine ?? rows.at(-1) ?? "")} `;
    return marker.test(line) ? { text: line.replace(marker, "").trim(), row: rows.length - 1 } : null;
  };
}
