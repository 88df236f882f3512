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

function pressingEnter(label: string): Choice {
  return { ...typing("enter", label), stroke: { kind: "key", key: "Enter" } };
}

/** An earlier answer may have been a secret that was echoed. */
function withoutSecret(line: string): string {
  const [, asking = "", answer] = line.match(/^(.*?[:?] )(\S.*)$/) ?? [];
  return answer && SECRET.test(asking) ? `${asking}(hidden)` : line;
}

function choicesOf(prompt: string, menu: Menu | null): Choice[] {
  const [, yes, no] = prompt.toLowerCase().match(/[[(](y|yes)\/(n|no)\b/) ?? [];
  if (yes && no) return [typing("y", "Yes", yes), typing("n", "No", no)];
  const lettered = [...prompt.matchAll(/\((\w)\)(\w[\w' ]*\w|\w)/g)];
  if (lettered.length >= 2)
    return lettered.map(([, letter = "", rest]) => typing(letter.toLowerCase(), letter + rest));
  const letters = prompt.match(/\[(\w(?:,[\w?/])+)\]/)?.[1]?.split(",");
  if (letters) return letters.map((letter) => typing(letter, { y: "Yes", n: "No" }[letter] ?? letter));
  const byDefault = prompt.match(/\[([^\]]+)\][\s:?]*$/)?.[1];
  if (byDefault) return [pressingEnter(`Keep ${byDefault}`)];
  if (/press (enter|return|any key)/i.test(prompt)) return [pressingEnter("Continue")];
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
  const last = lastLineOf(lines);
  // A bare prompt, such as ">", asks what the line above it says.
  const prompt = /\p{L}/u.test(last) || menu ? last : `${lastLineOf(lines.slice(0, -1))} ${last}`.trim();
  const isListed = menu !== null && rows.slice(menu.end).filter(Boolean).length === 1;
  return {
    text: lines
      .slice(-SHOWN_ROWS - (isListed ? menu.items.length : 0))
      .map((line, index, all) => (index < all.length - 1 ? withoutSecret(line) : line))
      .join("\n"),
    summary: prompt,
    isSummaryWhole: true,
    isSecret: SECRET.test(prompt),
    identity: withoutLayout(lines.slice(-COMPARED_ROWS).join("")),
    choices: choicesOf(prompt, isListed ? menu : null),
    highlight: null,
    beforeText: [],
  };
}
