// biome-ignore-all lint/suspicious/noControlCharactersInRegex: control characters are this file's subject

/** Colour sequences come first, in a group, so that they can be told from the rest. */
const ESCAPES =
  /(\x1b\[[\d;]*m)|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)?|\x1b\[[0-?]*[ -/]*[@-~]|\x1b[ -/]*[0-~]?/g;
const CONTROLS = /[\x00-\x08\x0b-\x1a\x1c-\x1f\x7f-\x9f]/g;

/** Output as a terminal would show it: colours kept, other sequences dropped, lines rewritten by CR resolved. */
export function settleOutput(raw: string): string {
  return raw
    .replace(ESCAPES, "$1")
    .split("\n")
    .map((line) => line.split("\r").findLast((part) => part !== "") ?? "")
    .join("\n")
    .replace(CONTROLS, "")
    .trimEnd();
}

export function withoutColour(text: string): string {
  return text.replace(ESCAPES, "");
}

/** Plain text, less whatever was drawn dim. Line breaks stay. */
export function withoutDimText(text: string): string {
  let isDim = false;
  return text.replace(/\x1b\[([\d;]*)m|[^\x1b\n]+/g, (piece, codes: string | undefined) => {
    if (codes === undefined) return isDim ? "" : piece;
    // The numbers that follow 38 or 48 are a colour, not attributes.
    for (const code of codes.replace(/[345]8;(5;\d+|2;\d+;\d+;\d+)/g, "x").split(";")) {
      if (code === "2") isDim = true;
      else if (["", "0", "22"].includes(code)) isDim = false;
    }
    return "";
  });
}

/** The last lines that say something: no colour, no blank lines, no bare box-drawing. */
export function lastLines(screen: string, count: number): string[] {
  return withoutColour(screen)
    .split("\n")
    .map((line) => line.replace(/[─-▟]/g, " ").trim())
    .filter((line) => /[\p{L}\p{N}]/u.test(line))
    .slice(-count);
}

/** Makes any text safe to print on one line of a terminal. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]+/gu, " ");
}

/** Control characters and text direction overrides, except tabs and line endings. */
const UNSAFE_CONTROLS = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)/g;

export function asUnicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/**
 * Makes any text safe to print by escaping controls, not dropping them. Escaped JSON still parses to the same value.
 */
export function escapeControls(text: string): string {
  return text.replace(UNSAFE_CONTROLS, asUnicodeEscape);
}
