import { batched } from "@/lib/util/batched";
import { chunks } from "@/lib/util/collections";
import { newSecret } from "@/lib/util/ids";
import { settleOutput } from "@/lib/util/terminal-text";
import { chain, tmux, tmuxOrThrow } from "./client";
import {
  findPane,
  IDENTITY_FORMAT,
  identityOf,
  isServerAlive,
  type Pane,
  reachServer,
  type TmuxHandle,
} from "./panes";

/** tmux refuses a command line above about 15 kB. */
const PANES_PER_CALL = 80;

const SEPARATOR = `end${newSecret().slice(0, 12)}`;

interface Capture {
  pane: Pick<Pane, "id">;
  lines: number;
}

interface Captured {
  text: string;
  /** Which pane it was at that moment. */
  identity: string;
}

/** Chained tmux commands stop at a pane that has just closed, so this may return only the first few screens. */
async function captureChain(
  socket: string,
  captures: Capture[],
): Promise<{ texts: Captured[]; stderr: string }> {
  const commands = captures.flatMap(({ pane, lines }) => [
    ["capture-pane", "-p", "-e", ...(lines > 0 ? ["-S", `-${lines}`] : []), "-t", pane.id],
    ["display-message", "-p", "-t", pane.id, `${SEPARATOR} ${IDENTITY_FORMAT}`],
  ]);
  const { stdout, stderr } = await tmux(socket, chain(commands));
  const parts = stdout.split(new RegExp(`${SEPARATOR} (.*)\n`)).slice(0, -1);
  return { texts: chunks(parts, 2).map(([text = "", identity = ""]) => ({ text, identity })), stderr };
}

/** Fewer than for visible screens, since each history can be a megabyte. */
const HISTORIES_PER_CALL = 50;

const captureTogether = batched(async (socket: string, captures: Capture[]) => {
  const answers: (Captured | Error)[] = [];
  while (answers.length < captures.length) {
    const some = captures.slice(answers.length, answers.length + HISTORIES_PER_CALL);
    const { texts, stderr } = await captureChain(socket, some);
    answers.push(...texts);
    if (texts.length < some.length) answers.push(new Error(`tmux failed: ${stderr.trim()}`));
  }
  return answers;
});

/** Null if the run's pane has closed. */
export async function captureHistory(handle: TmuxHandle, lines: number): Promise<string | null> {
  if (!(await reachServer(handle))) return null;
  try {
    const { text, identity } = await captureTogether(handle.socket, { pane: { id: handle.paneId }, lines });
    if (identity !== identityOf(handle) || !isServerAlive(handle)) return null;
    return settleOutput(text).split("\n").slice(-lines).join("\n");
  } catch (error) {
    // A server that hangs is not asked twice.
    if (!String(error).includes("tmux failed") || (await findPane(handle))) throw error;
    return null;
  }
}

/** Plain text with wrapped lines joined, in which a typed line can be read. Null if the pane has closed. */
export async function captureTyped({ socket, id }: Pane): Promise<string | null> {
  const { status, stdout } = await tmux(socket, ["capture-pane", "-p", "-J", "-S", "-2000", "-t", id]);
  return status === 0 ? stdout : null;
}

export async function captureTerminal(pane: Pane): Promise<{ screen: string; cursorLine: string }> {
  const capture = ["capture-pane", "-p", "-e", "-t", pane.id];
  const toCursor = [...capture, "-J", "-S", "-200", "-E", String(pane.cursorRow)];
  const output = await tmuxOrThrow(
    pane.socket,
    chain([capture, ["display-message", "-p", SEPARATOR], toCursor]),
  );
  const [screen = "", joined = ""] = output.split(`${SEPARATOR}\n`);
  return {
    screen: settleOutput(screen),
    cursorLine: settleOutput(joined.replace(/\n$/, "").split("\n").at(-1) ?? ""),
  };
}

/** Keeps the visible screen of each pane, and captures again only those that had output. */
export class ScreenCache {
  private readonly screens = new Map<string, { text: string; capturedAt: number }>();

  get(pane: Pane): string {
    return this.screens.get(keyOf(pane))?.text ?? "";
  }

  forget({ claim, paneId }: TmuxHandle): void {
    this.screens.delete(keyOf({ serverPid: claim.host?.pid ?? 0, id: paneId, pid: claim.leader.pid }));
  }

  async refresh(socket: string, panes: Pane[]): Promise<void> {
    const stale = panes.filter((pane) => pane.activityAt >= (this.screens.get(keyOf(pane))?.capturedAt ?? 0));
    for (const batch of chunks(stale, PANES_PER_CALL)) {
      const capturedAt = Math.floor(Date.now() / 1000);
      // Panes that the chained commands did not reach stay stale, and are captured next time.
      const { texts } = await captureChain(
        socket,
        batch.map((pane) => ({ pane, lines: 0 })),
      );
      texts.forEach(({ text }, index) => {
        const pane = batch[index];
        if (pane) this.screens.set(keyOf(pane), { text: settleOutput(text), capturedAt });
      });
    }
  }
}

function keyOf(pane: Pick<Pane, "serverPid" | "id" | "pid">): string {
  return `${pane.serverPid} ${pane.id} ${pane.pid}`;
}
