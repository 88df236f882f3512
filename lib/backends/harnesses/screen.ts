import { lastLines, withoutColour } from "@/lib/util/terminal-text";
import type { Harness, InputBox, Prompt } from "./harness";
import { RULE } from "./input-box";

interface ScreenReading {
  /** A question is waiting, and Enter might answer it. */
  hasMenu: boolean;
  isBusy: boolean;
  /** Null if it shows no input box, as is always so for a generic program. */
  input: InputBox | null;
}

const BOTTOM_LINES = 12;

/** A numbered choice under a selector, or the footer of a dialog, in any CLI's style. */
const CHOICE = /^[❯›●>▶➜] ?\d[.)] |enter to (confirm|select)(?!.*\n.*\n)/im;
const APPROVING_CHOICE = /^[❯›●>▶➜] ?\d[.)] (yes|allow|approve)\b.*\n\d[.)] /im;

/** The prompt of a shell's `select`, which has no letter and so is not among the last lines. */
const SELECT_PROMPT = /\n#\? *$/;

/** Whether the line at a plain program's cursor asks for a value, as "Commit message:" does. */
export function asksForValue(cursorLine: string): boolean {
  return /\p{L}.*:\s*$/u.test(withoutColour(cursorLine));
}

/** Strips whitespace and frame bars, so that text compares equal however the terminal wrapped it. */
export function withoutLayout(text: string): string {
  return text.replace(/[\s│┃]+/g, "");
}

/** A real dialog replaces the input box, so while a box is shown, dialog-like text is usually just quoted output. */
function isMenuDespite(box: InputBox, harness: Harness, foot: string, typed: string | undefined): boolean {
  const isOwnText = typed !== undefined && withoutLayout(typed).includes(withoutLayout(box.text));
  if (!isOwnText && /^\d[.)] .*\n\s*\d[.)] /.test(box.text)) return true;
  return !(isOwnText && box.text) && APPROVING_CHOICE.test(foot) && harness.menuText.test(foot);
}

export function readScreen(
  harness: Harness,
  screen: string,
  cursorLine?: string,
  typed?: string,
): ScreenReading {
  const foot = lastLines(screen, BOTTOM_LINES).join("\n");
  const box = harness.prompt?.findInput(screen, cursorLine) ?? null;
  const hasMenu = box
    ? isMenuDespite(box, harness, foot, typed)
    : harness.menuText.test(foot) || CHOICE.test(foot) || SELECT_PROMPT.test(screen);
  return { hasMenu, isBusy: !hasMenu && harness.busyText.test(foot), input: hasMenu ? null : box };
}

/** The agent's own output: what stands above its input box. */
export function outputOf(harness: Harness, screen: string): string[] {
  const row = harness.prompt?.findInput(screen)?.row;
  const lines = lastLines(screen.split("\n").slice(0, row).join("\n"), Number.MAX_SAFE_INTEGER);
  return lines.filter((line) => !harness.prompt?.decoration?.test(line));
}

/** One line for the fleet: the question that it is asking, or else the last thing that it said. */
export function headlineOf(harness: Harness, screen: string): string {
  const question =
    readScreen(harness, screen).hasMenu &&
    lastLines(screen, BOTTOM_LINES).findLast((line) => harness.menuText.test(line));
  return (question || outputOf(harness, screen).at(-1) || "").slice(0, 200);
}

export function isStarting({ prompt }: Harness, screen: string): boolean {
  return prompt?.startingFooter?.test(footerOf(prompt.findInput, screen).join("\n")) ?? false;
}

/** The rows below its input box, which the CLI draws itself and its model cannot. Empty if no box is shown. */
export function footerOf(findInput: Prompt["findInput"], screen: string | null): string[] {
  const box = screen === null ? null : findInput(screen);
  if (!box) return [];
  const rows = withoutColour(screen ?? "")
    .split("\n")
    .slice(box.row + 1);
  return rows.slice(rows.findIndex((row) => RULE.test(row)) + 1).filter((row) => row.trim());
}
