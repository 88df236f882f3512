import { CurfewError } from "@/lib/util/errors";
import type { Run, Terminal, TerminalState } from "../contract";
import { StagedTexts } from "../staged-texts";
import { Screen, type Size } from "./screen";

/** An open connection to a container's output, and to its input if it has one. */
export interface Attachment {
  write: ((text: string) => void) | null;
  /** What is typed would reach a shell. */
  isShell: boolean;
  close(): void;
}

export interface AttachmentEvents {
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
  Home: "\x1b[H",
  End: "\x1b[F",
  PPage: "\x1b[5~",
  NPage: "\x1b[6~",
  DC: "\x1b[3~",
  BTab: "\x1b[Z",
  ...Object.fromEntries(
    ["OP", "OQ", "OR", "OS", "[15~", "[17~", "[18~", "[19~", "[20~", "[21~", "[23~", "[24~"].map(
      (sequence, index) => [`F${index + 1}`, `\x1b${sequence}`],
    ),
  ),
};

function bytesOf(key: string): string {
  if (/^M-[a-z]$/.test(key)) return `\x1b${key.slice(2)}`;
  return KEYS[key] ?? (/^C-[a-z]$/.test(key) ? String.fromCharCode(key.charCodeAt(2) & 31) : key);
}

/** A terminal for each run, on a backend that offers only streams. Logs will not do: they hold back an unfinished line. */
export class StreamTerminal implements Terminal {
  private readonly attachments = new Map<string, Promise<{ attachment: Attachment; screen: Screen }>>();
  private readonly lastScreens = new Map<string, Screen>();
  private readonly staged: StagedTexts;

  constructor(
    homeRoot: string,
    /** Connects to the run's container, and passes on its earlier output before the new. */
    private readonly attach: (run: Run, events: AttachmentEvents) => Promise<Attachment>,
    private readonly size?: Size,
  ) {
    this.staged = new StagedTexts(homeRoot);
  }

  open(run: Run): Promise<{ attachment: Attachment; screen: Screen }> {
    const known = this.attachments.get(run.runId);
    if (known) return known;
    const screen = new Screen(LIVE_HISTORY_LINES, undefined, this.size);
    const onClose = (): void =>
      void (this.attachments.get(run.runId) === opening && this.attachments.delete(run.runId));
    const opening = this.attach(run, { onOutput: (chunk) => screen.feed(chunk), onClose }).then(
      (attachment) => ({
        attachment,
        screen,
      }),
    );
    opening.then(() => this.lastScreens.set(run.runId, screen), onClose);
    this.attachments.set(run.runId, opening);
    return opening;
  }

  /** The screen is kept after its connection has closed. */
  lastScreenOf({ runId }: Run): Screen | undefined {
    return this.lastScreens.get(runId);
  }

  async screenOf(run: Run): Promise<string> {
    return (await (await this.open(run)).screen.read()).screen;
  }

  async read(run: Run): Promise<TerminalState | null> {
    const { attachment, screen } = await this.open(run);
    return attachment.write && { ...(await screen.read()), isShell: attachment.isShell };
  }

  async stageText(run: Run, id: string, text: string): Promise<void> {
    await this.inputOf(run);
    this.staged.put(run, id, text);
  }

  async pasteStaged(run: Run, id: string): Promise<void> {
    const [write, { screen }] = [await this.inputOf(run), await this.open(run)];
    const text = this.staged.take(run, id);
    if (text !== null) write(await screen.asPaste(text));
  }

  async pressKey(run: Run, key: string): Promise<void> {
    (await this.inputOf(run))(bytesOf(key));
  }

  async discardStaged(run: Run, id: string): Promise<void> {
    this.staged.take(run, id);
  }

  async eraseTyped(run: Run, count: number): Promise<void> {
    (await this.inputOf(run))(bytesOf("BSpace").repeat(count));
  }

  release(run: Run): void {
    this.staged.clear(run);
    this.lastScreens.delete(run.runId);
    this.detach(run.runId);
  }

  close(): void {
    for (const runId of this.attachments.keys()) this.detach(runId);
  }

  isAttached({ runId }: Run): boolean {
    return this.attachments.has(runId);
  }

  /** Closes the connection. The next use opens another. */
  detach(runId: string): void {
    this.attachments
      .get(runId)
      ?.then(({ attachment }) => attachment.close())
      .catch(() => {});
    this.attachments.delete(runId);
  }

  private async inputOf(run: Run): Promise<(text: string) => void> {
    const { write, isShell } = (await this.open(run)).attachment;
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
