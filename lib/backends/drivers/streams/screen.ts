import type { Terminal as Emulator, IBufferCell, IBufferLine } from "@xterm/headless";
import type { TerminalState } from "../contract";

export const COLUMNS = 120;
export const ROWS = 36;

export interface Size {
  columns: number;
  rows: number;
}

/** Of an agent that prints without end, only this much is kept between two looks. */
const MAX_PENDING_BYTES = 128 * 1024;

function colourCodes(base: number, isPalette: boolean, isRgb: boolean, colour: number): number[] {
  if (isRgb) return [base, 2, colour >> 16, (colour >> 8) & 255, colour & 255];
  return isPalette ? [base, 5, colour] : [];
}

function styleOf(cell: IBufferCell): string {
  return [
    ...(cell.isBold() ? [1] : []),
    ...(cell.isDim() ? [2] : []),
    ...(cell.isInverse() ? [7] : []),
    ...colourCodes(38, cell.isFgPalette(), cell.isFgRGB(), cell.getFgColor()),
    ...colourCodes(48, cell.isBgPalette(), cell.isBgRGB(), cell.getBgColor()),
  ].join(";");
}

function render(line: IBufferLine | undefined, cell: IBufferCell): string {
  let [text, style] = ["", ""];
  for (let column = 0; line?.getCell(column, cell); column++) {
    if (cell.getWidth() === 0) continue;
    const next = styleOf(cell);
    if (next !== style) text += `${style && "\x1b[0m"}${next && `\x1b[${next}m`}`;
    style = next;
    text += cell.getChars() || " ";
  }
  return text.trimEnd() + (style && "\x1b[0m");
}

/** Converts a stream of output into what a terminal would show, for a backend that keeps no screen itself. */
export class Screen {
  bytesFed = 0;
  private pending: Buffer[] = [];
  private pendingBytes = 0;
  private emulator: Promise<Emulator> | undefined;
  private shown: TerminalState | null = null;

  constructor(
    private readonly historyLines: number,
    private readonly mostPendingBytes = MAX_PENDING_BYTES,
    private readonly size: Size = { columns: COLUMNS, rows: ROWS },
  ) {}

  feed(chunk: Buffer): void {
    this.bytesFed += chunk.length;
    this.pending.push(chunk);
    this.pendingBytes += chunk.length;
    while (this.pendingBytes > this.mostPendingBytes && this.pending.length > 1)
      this.pendingBytes -= this.pending.shift()?.length ?? 0;
  }

  async read(): Promise<TerminalState> {
    const { active } = (await this.settled()).buffer;
    if (this.shown) return this.shown;
    const cell = active.getNullCell();
    const rows = Array.from({ length: this.size.rows }, (_, row) =>
      render(active.getLine(active.baseY + row), cell),
    );
    let first = active.baseY + active.cursorY;
    let cursorLine = render(active.getLine(first), cell);
    while (active.getLine(first)?.isWrapped) cursorLine = render(active.getLine(--first), cell) + cursorLine;
    this.shown = { screen: rows.join("\n").trimEnd(), cursorLine, isShell: false, isUnderShell: false };
    return this.shown;
  }

  async history(lines: number): Promise<string> {
    const { active } = (await this.settled()).buffer;
    const cell = active.getNullCell();
    const rows = Array.from({ length: active.length }, (_, row) => render(active.getLine(row), cell));
    return rows.join("\n").trimEnd().split("\n").slice(-lines).join("\n");
  }

  /** Marked as a paste, if the program has asked for that. */
  async asPaste(text: string): Promise<string> {
    const typed = text.replaceAll("\n", "\r");
    return (await this.settled()).modes.bracketedPasteMode ? `\x1b[200~${typed}\x1b[201~` : typed;
  }

  private async settled(): Promise<Emulator> {
    this.emulator ??= import("@xterm/headless").then(
      ({ default: { Terminal } }) =>
        new Terminal({
          cols: this.size.columns,
          rows: this.size.rows,
          scrollback: this.historyLines,
          convertEol: true,
          allowProposedApi: true,
          logLevel: "off",
        }),
    );
    const emulator = await this.emulator;
    if (this.pending.length === 0) return emulator;
    const output = Buffer.concat(this.pending);
    [this.pending, this.pendingBytes] = [[], 0];
    await new Promise<void>((resolve) => emulator.write(output, resolve));
    this.shown = null;
    return emulator;
  }
}

/** The last lines of a log that has ended. */
export function renderLog(log: Buffer, lines: number, size?: Size): Promise<string> {
  const screen = new Screen(lines, MAX_PENDING_BYTES, size);
  screen.feed(log);
  return screen.history(lines);
}
