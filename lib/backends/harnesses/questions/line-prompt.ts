// A question that a program prints before it reads a line, or a key.
import { withoutLayout } from "../screen";
import type { Menu } from "./menu";
import type { Asked, Choice } from "./types";

const SHOWN_ROWS = 6;
/** With what came before it, two prompts that read the same can be told apart. */
const COMPARED_ROWS = 12;

const NARROWEST_TERMINAL = 60;

const SECRET = /pass(word|phrase|code)|\bpin\b|secret|token|api.key/i;

function typing(id: string, label: string, text = id): Choice {
  return { id, label, detail: null, isTicked: null, stroke: { kind: "line", text } };
}

function choicesOf(prompt: string, menu: Menu | null): Choice[] {
  const [, yes, no] = prompt.toLowerCase().match(/[[(](y|yes)\/(n|no)\b/) ?? [];
  if (yes && no) return [typing("y", "Yes", yes), typing("n", "No", no)];
  const lettered = [...prompt.matchAll(/\((\w)\)(\w[\w' ]*\w|\w)/g)];
  if (lettered.length >= 2)
    return lettered.map(([, letter = "", rest]) => typing(letter.toLowerCase(), letter + rest));
  if (/press (enter|return|any key)/i.test(prompt))
    return [{ ...typing("enter", "Continue"), stroke: { kind: "key", key: "Enter" } }];
  return menu?.items.map(({ number, label }) => typing(number ?? "", label)) ?? [];
}

/** The last row, with those before it that fill the terminal's width, since a long prompt wraps. */
function lastLineOf(lines: string[]): string {
  const width = Math.max(NARROWEST_TERMINAL, ...lines.map(({ length }) => length));
  const before = lines.slice(0, -1).findLastIndex(({ length }) => length < width - 1);
  return lines
    .slice(before + 1)
    .map((line) => line.padEnd(width))
    .join("")
    .trim();
}

export function readLinePrompt(rows: string[], menu: Menu | null): Asked {
  const lines = rows.filter(Boolean);
  const prompt = lastLineOf(lines);
  const isListed = menu !== null && rows.slice(menu.end).filter(Boolean).length === 1;
  return {
    text: lines.slice(-SHOWN_ROWS - (isListed ? menu.items.length : 0)).join("\n"),
    summary: prompt,
    isSummaryWhole: true,
    isSecret: SECRET.test(prompt),
    identity: withoutLayout(lines.slice(-COMPARED_ROWS).join("")),
    choices: choicesOf(prompt, isListed ? menu : null),
    highlight: null,
    beforeText: [],
  };
}
