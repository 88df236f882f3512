/** The demo agents' terminal interface: output above, and one input line at the bottom. */

const paint =
  (code: number) =>
  (text: string): string =>
    `\x1b[${code}m${text}\x1b[0m`;
export const [dim, green, yellow, cyan] = [paint(2), paint(32), paint(33), paint(36)];

export class LineEditor {
  onLine: (line: string) => void = () => {};
  onEscape: () => void = () => {};
  private draft = "";
  private isBusy = false;
  private question: { text: string; answer(key: string): void } | null = null;
  private footLength = 0;

  constructor() {
    if (!process.stdin.isTTY) return;
    process.stdin
      .setRawMode(true)
      .setEncoding("utf8")
      .on("data", (keys: string) => {
        for (const key of keys) this.press(key);
        this.redraw();
      });
  }

  print(text: string): void {
    this.redraw(`${text}\n`);
  }

  setBusy(isBusy: boolean): void {
    this.isBusy = isBusy;
    this.redraw();
  }

  confirm(text: string): Promise<boolean> {
    return new Promise((resolve) => {
      this.question = { text, answer: (key) => resolve(key === "y") };
      this.redraw();
    });
  }

  /** Stops reading and drawing, as a program that has hung does. */
  hang(): void {
    process.stdin.pause();
  }

  private press(key: string): void {
    const { question, draft } = this;
    if (key === "\x03") process.exit(130);
    if (question) {
      this.question = null;
      question.answer(key);
    } else if (key === "\x1b") {
      this.onEscape();
    } else if (key === "\r") {
      this.draft = "";
      if (draft) this.onLine(draft);
    } else {
      this.draft = key === "\x7f" ? draft.slice(0, -1) : draft + key;
    }
  }

  private redraw(above = ""): void {
    if (!process.stdin.isTTY) return void process.stdout.write(above);
    const rowsUp = Math.floor(Math.max(0, this.footLength - 1) / process.stdout.columns);
    const hint = this.isBusy && !this.draft ? "(esc to interrupt)" : "";
    const foot = this.question ? `${yellow(this.question.text)} [y/n] ` : `> ${this.draft}${dim(hint)}`;
    this.footLength = this.question ? 1 : 2 + this.draft.length;
    process.stdout.write(`\r${"\x1b[A".repeat(rowsUp)}\x1b[J${above}${foot}`);
  }
}
