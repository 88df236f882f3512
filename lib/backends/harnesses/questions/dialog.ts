// A question that a program draws with a menu under it.
import { withoutLayout } from "../screen";
import type { Menu } from "./menu";
import type { Asked, Choice, DialogStyle, Move, Stroke } from "./types";

/** Only at the left edge, since all that a model wrote is indented inside a dialog. */
const TOP_RULE = /^╭?─{8,}/;
const DASHED_RULE = /^ *[╌╭╰][╌─]{7,}╮?╯?$/;
const EARLIER_OUTPUT = /^\S/;

/** How far up to read where nothing marks a dialog's top. */
const UNMARKED_ROWS = 4;

function topOf(above: string[], { top, refersBack }: DialogStyle): number | null {
  if (!top) {
    const rule = above.findLastIndex((row) => TOP_RULE.test(row));
    return rule === -1 ? null : rule + 1;
  }
  const earlier = above.findLastIndex((row) => EARLIER_OUTPUT.test(row));
  const first = above.findIndex((row, index) => index > earlier && top.test(row));
  if (refersBack?.about.test(above[first] ?? "") && refersBack.from.test(above[earlier] ?? ""))
    return earlier;
  return first === -1 ? null : first;
}

function tidy(rows: string[]): string {
  const shown = rows.map((row) => (DASHED_RULE.test(row) ? "" : row));
  const margin = Math.min(...shown.filter(Boolean).map((row) => row.search(/\S/)));
  return shown
    .map((row) => row.slice(margin))
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .replace(/^\n+|\n+$/g, "");
}

/** The rows of the command that it wants to run, if that is what it asks. */
function commandIn(rows: string[]): string[] | null {
  const first = rows.findIndex((row) => DASHED_RULE.test(row));
  const afterDollar = rows.findIndex((row) => /^ *\$ /.test(row));
  const heading = rows.slice(0, 3).join("\n");
  if (!/\b(command|shell)\b/i.test(heading)) return null;
  const last = rows.findLastIndex((row) => DASHED_RULE.test(row));
  const own = first < last ? rows.slice(first + 1, last) : afterDollar === -1 ? [] : rows.slice(afterDollar);
  const lines = own.map((row) => row.trim()).filter(Boolean);
  return lines.length > 0 ? lines.with(0, (lines[0] as string).replace(/^\$ /, "")) : null;
}

function summarise(rows: string[], text: string): Pick<Asked, "summary" | "isSummaryWhole"> {
  const command = commandIn(rows);
  if (command) return { summary: `Run \`${command.join(" ⏎ ")}\`?`, isSummaryWhole: command.length === 1 };
  const lines = text.split("\n").flatMap((line) => line.trim() || []);
  const asking = lines.findLast((line) => line.includes("?"))?.replace(/(\?) .*/, "$1") ?? lines.join(" · ");
  const change = lines[0]?.match(/^• (.*)/)?.[1];
  return {
    summary: change ? `Make this edit? ${change}` : asking,
    // A heading may stand above it, but a path or a diff must be seen before anyone agrees.
    isSummaryWhole: lines.length <= 2 && lines.at(-1) === asking,
  };
}

export function readDialog(rows: string[], menu: Menu, style: DialogStyle | undefined): Asked {
  const above = rows.slice(0, menu.start);
  const top = topOf(above, style ?? {});
  const own = top === null && !style ? above.filter(Boolean).slice(-UNMARKED_ROWS) : above.slice(top ?? 0);
  // Without its top, a CLI's dialog is taller than its terminal.
  const isCut = top === null && style !== undefined;
  const text = tidy(own);
  const footer = rows.slice(menu.end).join("\n");
  const { textChoice, openField } = style ?? {};
  const isFieldOpen = openField?.test(footer) ?? false;
  const takesSeveral = menu.items.some(({ isTicked }) => isTicked !== null);
  const textAt = menu.items.findIndex(({ label }) => textChoice?.label.test(label));
  const canMove = menu.highlighted !== -1;

  const choices = menu.items.flatMap(({ number, ...item }, to): Choice[] => {
    const isField = textChoice?.key === null && (to === textAt || (isFieldOpen && to === menu.highlighted));
    // A digit is one key, which chooses nothing by default should the question go at that very moment.
    const stroke: Stroke =
      number?.length === 1 && !isFieldOpen && !style?.needsEnter?.test(footer)
        ? { kind: "key", key: number }
        : { kind: "move", to, key: takesSeveral ? "Space" : "Enter" };
    return isField || (stroke.kind === "move" && !canMove) ? [] : [{ id: String(to + 1), ...item, stroke }];
  });
  if (takesSeveral && footer.includes("←/→"))
    choices.push({
      id: "next",
      label: "Next",
      detail: null,
      isTicked: null,
      stroke: { kind: "key", key: "Right" },
    });

  const isFieldEmpty = !isFieldOpen || (textChoice?.emptyField?.test(footer) ?? true);
  const toField: Move = { kind: "move", to: textAt, key: isFieldOpen ? null : (textChoice?.key ?? null) };
  const { summary, isSummaryWhole } = summarise(own, text);
  return {
    text: isCut ? `…\n${text}` : text,
    summary: isCut
      ? `Too long for its terminal, and ends: ${text.replace(/\s+/g, " ").slice(-120)}`
      : summary,
    isSummaryWhole: isSummaryWhole && !isCut,
    isSecret: false,
    identity: withoutLayout(
      text + menu.items.map(({ label, detail, isTicked }) => `${label}${detail ?? ""}${isTicked}`).join(),
    ),
    choices,
    highlight: canMove
      ? { at: menu.highlighted, keys: menu.isAcross ? ["Left", "Right"] : ["Up", "Down"] }
      : null,
    beforeText: textAt !== -1 && canMove && !takesSeveral && isFieldEmpty ? [toField] : null,
  };
}
