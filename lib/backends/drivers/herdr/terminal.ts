import { lookUp } from "@/lib/backends/processes/inspector";
import type { Tracker } from "@/lib/backends/processes/tracker";
import { isCharacter } from "@/lib/util/keys";
import type { Run, Terminal, TerminalState } from "../contract";
import { isHostInFront, isUnderShell, requireInput } from "../local/foreground";
import type { StagedTexts } from "../staged-texts";
import { ask, type HerdrPane } from "./client";
import { findPane, handleOf, readPane } from "./panes";

const KEYS: Record<string, string> = {
  Escape: "esc",
  BSpace: "backspace",
  BTab: "shift+tab",
  DC: "delete",
  PPage: "pageup",
  NPage: "pagedown",
};

export class HerdrTerminal implements Terminal {
  constructor(
    private readonly tracker: Tracker,
    private readonly staged: StagedTexts,
  ) {}

  async read(run: Run): Promise<TerminalState | null> {
    const handle = handleOf(run);
    const pane = await findPane(handle);
    const leader = handle && lookUp(handle.claim.leader);
    const screen = pane && leader && (await readPane(handle.socket, pane));
    if (typeof screen !== "string" || !leader) return null;
    // Herdr does not say where the cursor is. A last line that ends in a prompt is where a program reads.
    const last = screen.split("\n").at(-1) ?? "";
    const cursorLine = /[>❯›»]/.test(last) ? last : "";
    return {
      screen,
      cursorLine,
      isShell: await isHostInFront(this.tracker, run, leader),
      isUnderShell: isUnderShell(leader),
    };
  }

  async stageText(run: Run, id: string, text: string): Promise<void> {
    await this.paneForInput(run);
    this.staged.put(run, id, text);
  }

  async pasteStaged(run: Run, id: string): Promise<void> {
    const { socket, pane_id } = await this.paneForInput(run);
    const text = this.staged.take(run, id);
    if (text !== null) await ask(socket, "pane.send_input", { pane_id, text });
  }

  async pressKey(run: Run, key: string): Promise<void> {
    const { socket, pane_id } = await this.paneForInput(run);
    const name = KEYS[key] ?? key.toLowerCase().replace(/^c-/, "ctrl+").replace(/^m-/, "alt+");
    await (isCharacter(key) && !/[a-z\d]/.test(key)
      ? ask(socket, "pane.send_input", { pane_id, text: key })
      : ask(socket, "pane.send_keys", { pane_id, keys: [name] }));
  }

  async discardStaged(run: Run, id: string): Promise<void> {
    this.staged.take(run, id);
  }

  async eraseTyped(run: Run, count: number): Promise<void> {
    const handle = handleOf(run);
    const pane = await findPane(handle);
    if (!handle || !pane) return;
    await ask(handle.socket, "pane.send_keys", {
      pane_id: pane.pane_id,
      keys: Array(count).fill("backspace"),
    });
  }

  private async paneForInput(run: Run): Promise<HerdrPane & { socket: string }> {
    const handle = handleOf(run);
    const pane = await findPane(handle);
    return {
      ...(await requireInput(this.tracker, run, pane, handle && lookUp(handle.claim.leader))),
      socket: handle?.socket ?? "",
    };
  }
}
