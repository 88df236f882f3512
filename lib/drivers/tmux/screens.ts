import { chunks } from "@/lib/util/collections";
import { newSecret } from "@/lib/util/ids";
import { settleOutput } from "@/lib/util/terminal-text";
import { chain, tmux, tmuxOrThrow } from "./client";
import type { Pane, TmuxHandle } from "./panes";

/** tmux refuses a command line above about 15 kB. */
const PANES_PER_CALL = 100;

export async function captureHistory(pane: Pane, lines: number): Promise<string> {
  const text = await tmuxOrThrow(pane.socket, ["capture-pane", "-p", "-e", "-S", `-${lines}`, "-t", pane.id]);
  return settleOutput(text).split("\n").slice(-lines).join("\n");
}

const SEPARATOR = `end${newSecret().slice(0, 12)}`;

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
      const commands = batch.flatMap((pane) => [
        ["capture-pane", "-p", "-e", "-t", pane.id],
        ["display-message", "-p", SEPARATOR],
      ]);
      // A chain stops at a pane that has just closed. The rest stay stale, and are captured next time.
      const texts = (await tmux(socket, chain(commands))).stdout.split(`${SEPARATOR}\n`).slice(0, -1);
      texts.forEach((text, index) => {
        const pane = batch[index];
        if (pane) this.screens.set(keyOf(pane), { text: settleOutput(text), capturedAt });
      });
    }
  }
}

function keyOf(pane: Pick<Pane, "serverPid" | "id" | "pid">): string {
  return `${pane.serverPid} ${pane.id} ${pane.pid}`;
}
