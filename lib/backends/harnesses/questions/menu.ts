// Finds the choices at the foot of a screen.
import { withoutColour } from "@/lib/util/terminal-text";

export interface MenuItem {
  /** The digit that chooses it, if it has one. */
  number: string | null;
  label: string;
  detail: string | null;
  isTicked: boolean | null;
}

export interface Menu {
  /** The row of its first item, and the row after its last. */
  start: number;
  end: number;
  items: MenuItem[];
  /** -1 if no item is highlighted. */
  highlighted: number;
  isAcross: boolean;
}

const NUMBERED = /^( *)([❯›●>▶➜] ?)?(\d{1,2})[.)] +(\S.*)$/;
const HIGHLIGHTED = /^( *[❯›●>▶➜] )(\S.*)$/;
const TICK_BOX = /^\[(.)\] +/;
const KEY_HINT = / \((\w|esc|tab|shift\+tab)\)$/;

/** More rows than this below a list make it earlier output, and no menu. */
const MAX_FOOTER_ROWS = 6;

function indentOf(row: string): number {
  return row.length - row.trimStart().length;
}

function itemOf(number: string | null, [first = "", ...more]: string[], wrappedRows: number): MenuItem {
  const [label = "", ...beside] = first.replace(TICK_BOX, "").split(/ {2,}/);
  const wrapped = more.splice(0, beside.length > 0 ? 0 : wrappedRows);
  const tick = first.match(TICK_BOX)?.[1];
  return {
    number,
    label: [label, ...wrapped].join(" ").replace(KEY_HINT, ""),
    detail: [...beside, ...more].join(" ") || null,
    isTicked: tick === undefined ? null : tick !== " ",
  };
}

/** How many rows go on with the first, because their first word had no room on the row before. */
function countWrapped(rows: string[], width: number): number {
  const fits = rows.findIndex(
    (row, index) => (row + (rows[index + 1] ?? "").trim().split(" ")[0]).length + 4 < width,
  );
  return fits === -1 ? rows.length - 1 : fits;
}

export function numberedMenu(rows: string[]): Menu | null {
  const start = rows.findLastIndex((row) => row.match(NUMBERED)?.[3] === "1");
  const width = Math.max(...rows.map((row) => row.length));
  const menu: Menu = { start, end: start, items: [], highlighted: -1, isAcross: false };
  for (;;) {
    const row = rows[menu.end] ?? "";
    const [, , mark, number = "", text = ""] = row.match(NUMBERED) ?? [];
    if (number !== String(menu.items.length + 1)) break;
    const own = [row];
    const continues = (next = ""): boolean => next !== "" && indentOf(next) >= row.length - text.length;
    while (continues(rows[menu.end + own.length])) own.push(rows[menu.end + own.length] as string);
    if (mark) menu.highlighted = menu.items.length;
    const texts = [text, ...own.slice(1).map((more) => more.trim())];
    menu.items.push(itemOf(number, texts, countWrapped(own, width)));
    menu.end += own.length;
    const next = rows.findIndex((later, index) => index >= menu.end && /[\p{L}\p{N}]/u.test(later));
    if (rows[next]?.match(NUMBERED)?.[3] === String(menu.items.length + 1)) menu.end = next;
  }
  const isAtFoot = rows.slice(menu.end).filter(Boolean).length <= MAX_FOOTER_ROWS;
  return menu.items.length >= 2 && isAtFoot ? menu : null;
}

/** Rows that line up with a highlighted one. */
export function plainMenu(rows: string[]): Menu | null {
  const at = rows.findLastIndex((row) => HIGHLIGHTED.test(row));
  const column = rows[at]?.match(HIGHLIGHTED)?.[1]?.length ?? -1;
  const isItem = (row = ""): boolean => row !== "" && indentOf(row) === column;
  let [start, end] = [at, at + 1];
  while (isItem(rows[start - 1])) start--;
  while (isItem(rows[end])) end++;
  if (end - start < 2 || rows.slice(end).filter(Boolean).length > MAX_FOOTER_ROWS) return null;
  const items = rows.slice(start, end).map((row) => itemOf(null, [row.slice(column)], 0));
  return { start, end, items, highlighted: at - start, isAcross: false };
}

/** The highlighted button is the one whose background no other has. */
export function buttonMenu(screen: string, labels: string[]): Menu | null {
  const rows = screen.split("\n");
  const start = rows.findLastIndex((row) => labels.every((label) => withoutColour(row).includes(label)));
  const row = rows[start];
  if (!row) return null;
  const backgrounds = labels.map((label) =>
    row
      .slice(0, row.indexOf(label))
      .match(/[[;]48;[\d;]+m/g)
      ?.at(-1),
  );
  const isAlone = (colour: string | undefined): boolean =>
    backgrounds.filter((other) => other === colour).length === 1;
  const items = labels.map((label) => itemOf(null, [label], 0));
  return { start, end: start + 1, items, highlighted: backgrounds.findIndex(isAlone), isAcross: true };
}
