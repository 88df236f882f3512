import { CurfewError } from "@/lib/util/errors";
import { BaseDriver } from "../base-driver";
import type { Run, Terminal } from "../contract";
import { StagedTexts } from "../staged-texts";
import { Screen } from "./screen";

/** An open line to a container's output, and to its input if it has one. */
export interface Line {
  write: ((text: string) => void) | null;
  /** What is typed would reach a shell. */
  isShell: boolean;
  close(): void;
}

export interface LineEvents {
  onOutput(chunk: Buffer): void;
  onClose(): void;
}

const LIVE_HISTORY_LINES = 200;

const KEYS: Record<string, string> = {
  Enter: "\r",
  Escape: "\x1b",
  Tab: "\t",
  Space: " ",
  BSpace: "\x7f",
  Up: "\x1b[A",
  Down: "\x1b[B",
  Right: "\x1b[C",
  Left: "\x1b[D",
};

function bytesOf(key: string): string {
  return KEYS[key] ?? (/^C-[a-z]$/.test(key) ? String.fromCharCode(key.charCodeAt(2) & 31) : key);
}

/** A terminal for each run, on a backend that offers only streams. Logs hold back a line until it ends, so they are not enough. */
export abstract class StreamDriver extends BaseDriver {
  private readonly lines = new Map<string, Promise<{ line: Line; screen: Screen }>>();
  private readonly lastScreens = new Map<string, Screen>();
  private readonly staged: StagedTexts;

  constructor(homeRoot: string) {
    super();
    this.staged = new StagedTexts(homeRoot);
  }

  /** It gives the output so far, and then what follows. */
  protected abstract openLine(run: Run, events: LineEvents): Promise<Line>;

  protected lineOf(run: Run): Promise<{ line: Line; screen: Screen }> {
    const known = this.lines.get(run.runId);
    if (known) return known;
    const screen = new Screen(LIVE_HISTORY_LINES);
    const onClose = (): void => void (this.lines.get(run.runId) === opening && this.lines.delete(run.runId));
    const opening = this.openLine(run, { onOutput: (chunk) => screen.feed(chunk), onClose }).then((line) => ({
      line,
      screen,
    }));
    opening.then(() => this.lastScreens.set(run.runId, screen), onClose);
    this.lines.set(run.runId, opening);
    return opening;
  }

  /** Still there once its line has closed. */
  protected lastScreenOf({ runId }: Run): Screen | undefined {
    return this.lastScreens.get(runId);
  }

  protected async screenOf(run: Run): Promise<string> {
    return (await (await this.lineOf(run)).screen.read()).screen;
  }

  override async readTerminal(run: Run): Promise<Terminal | null> {
    const { line, screen } = await this.lineOf(run);
    return line.write && { ...(await screen.read()), isShell: line.isShell };
  }

  override async stageText(run: Run, id: string, text: string): Promise<void> {
    await this.inputOf(run);
    this.staged.put(run, id, text);
  }

  override async pasteStaged(run: Run, id: string): Promise<void> {
    const [write, { screen }] = [await this.inputOf(run), await this.lineOf(run)];
    const text = this.staged.take(run, id);
    if (text !== null) write(await screen.asPaste(text));
  }

  override async pressKey(run: Run, key: string): Promise<void> {
    (await this.inputOf(run))(bytesOf(key));
  }

  override async discardStaged(run: Run, id: string): Promise<void> {
    this.staged.take(run, id);
  }

  override async eraseTyped(run: Run, count: number): Promise<void> {
    (await this.inputOf(run))(bytesOf("BSpace").repeat(count));
  }

  async release(run: Run): Promise<void> {
    this.staged.clear(run);
    this.lastScreens.delete(run.runId);
    this.hangUp(run.runId);
  }

  override close(): void {
    for (const runId of this.lines.keys()) this.hangUp(runId);
  }

  private hangUp(runId: string): void {
    this.lines
      .get(runId)
      ?.then(({ line }) => line.close())
      .catch(() => {});
    this.lines.delete(runId);
  }

  private async inputOf(run: Run): Promise<(text: string) => void> {
    const { write, isShell } = (await this.lineOf(run)).line;
    if (write && !isShell) return write;
    throw new CurfewError(
      "FAILED_PRECONDITION",
      isShell
        ? "It is a shell, where a message would run as a command."
        : "Its container has no terminal to type into.",
      isShell ? "Attach to it to type there." : "Start it with a terminal and its input open.",
    );
  }
}
