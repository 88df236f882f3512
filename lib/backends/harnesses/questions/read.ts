import { withoutColour } from "@/lib/util/terminal-text";
import type { Harness } from "../harness";
import { readDialog } from "./dialog";
import { readLinePrompt } from "./line-prompt";
import { buttonMenu, numberedMenu, plainMenu } from "./menu";
import type { Asked } from "./types";

function rowsOf(screen: string): string[] {
  return withoutColour(screen)
    .split("\n")
    .map((row) =>
      row
        .replace(/^[ │┃]+/, (margin) => " ".repeat(margin.length))
        .replace(/[ │┃]+$/, "")
        .trimEnd(),
    );
}

/** What the screen of an agent that is known to be waiting asks. */
export function readQuestion({ dialogs }: Harness, screen: string): Asked {
  const rows = rowsOf(screen);
  const numbered = numberedMenu(rows);
  const menu =
    (dialogs?.buttons && buttonMenu(screen, dialogs.buttons)) ||
    (numbered && numbered.highlighted !== -1 ? numbered : plainMenu(rows));
  if (menu) return readDialog(rows, menu, dialogs);
  const asked = readLinePrompt(rows, numbered);
  // What typing does in a CLI's dialog of another kind is not known, so that is left to its terminal.
  return dialogs ? { ...asked, isSummaryWhole: false, choices: [], beforeText: null } : asked;
}
