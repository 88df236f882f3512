import { formatCountdown } from "@/lib/util/format";
import { escapeControls, oneLine } from "@/lib/util/terminal-text";

const useColour = process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";

function painter(code: number): (text: string) => string {
  return (text) => (useColour ? `\x1b[${code}m${text}\x1b[0m` : text);
}

export const bold = painter(1);
export const dim = painter(2);
export const red = painter(31);
export const green = painter(32);
export const yellow = painter(33);

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the sequences that the painters above write
const OWN_COLOURS = /(\x1b\[(?:0|1|2|31|32|33)m)/;

/** All output passes through here, so that a field that nobody sanitised cannot send control sequences. */
export function printable(text: string): string {
  if (!useColour) return escapeControls(text);
  return text
    .split(OWN_COLOURS)
    .map((part, index) => (index % 2 === 1 ? part : escapeControls(part)))
    .join("");
}

let isProgressShown = false;

/** A last line on a terminal that is redrawn in place, and gives way to anything that is printed. */
export function showProgress(text: string): void {
  if (process.env.TERM === "dumb" || (!text && !isProgressShown)) return;
  // With wrapping off, a long line is cut at the edge instead of leaving rows behind.
  process.stdout.write(`\r\x1b[2K\x1b[?7l${dim(oneLine(text))}\x1b[?7h`);
  isProgressShown = text !== "";
}

export function print(line = ""): void {
  showProgress("");
  process.stdout.write(`${printable(line)}\n`);
}

export function printJson(answer: unknown): void {
  print(JSON.stringify(answer, null, 2));
}

/** Aligned by display width, so that names in any script line up. Cells cannot carry terminal sequences. */
export async function printTable(rows: string[][], header?: string[]): Promise<void> {
  const { default: widthOf } = await import("string-width");
  const lines = (header ? [header, ...rows] : rows).map((row) => row.map(oneLine));
  const widths = (lines[0] ?? []).map((_, column) =>
    lines.reduce((most, row) => Math.max(most, widthOf(row[column] ?? "")), 0),
  );
  lines.forEach((row, index) => {
    const line = row
      .map((cell, column) => cell + " ".repeat((widths[column] ?? 0) - widthOf(cell)))
      .join("  ")
      .trimEnd();
    print(header && index === 0 ? dim(line) : line);
  });
}

/** Prints the answer as REST gave it, or for a person. */
export async function answer<Answer>(
  flags: { json?: boolean },
  body: Answer,
  describe: (body: Answer) => unknown,
): Promise<void> {
  if (flags.json) printJson(body);
  else await describe(body);
}

export function formatTime(iso: string): string {
  return new Date(iso).toLocaleString("sv-SE");
}

export function formatComing(iso: string): string {
  return `${formatTime(iso).slice(0, 16)}, ${formatCountdown(Date.parse(iso) - Date.now())}`;
}

export function formatExpiry(
  at: string | null,
  isExpired = at !== null && Date.parse(at) <= Date.now(),
): string {
  if (!at) return "never";
  return isExpired ? `expired ${formatTime(at)}` : formatTime(at);
}
