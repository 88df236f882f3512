import { inspector } from "@/lib/backends/processes/inspector";
import type { Tracker } from "@/lib/backends/processes/tracker";
import { exec } from "@/lib/util/exec";
import type { Run, Terminal, TerminalState } from "../contract";
import { isHostInFront, isUnderShell, requireInput } from "../local/foreground";
import { tmux, tmuxOrThrow } from "./client";
import { erase, pasteBuffer, requireInputOn, sendKey } from "./input";
import { findPane, handleOf, isServerAlive, type Pane } from "./panes";
import { captureTerminal } from "./screens";
import { keepPane, leaveNotice } from "./sleeping-pane";

export class TmuxTerminal implements Terminal {
  constructor(private readonly tracker: Tracker) {}

  async read(run: Run): Promise<TerminalState | null> {
    const pane = await findPane(handleOf(run));
    const leader = pane && !pane.dead && inspector().read(pane.pid);
    return pane && leader
      ? {
          ...(await captureTerminal(pane)),
          isShell: await isHostInFront(this.tracker, run, leader),
          // A pane that it was woken in goes back to a shell, or becomes one.
          isUnderShell: isUnderShell(leader) || Boolean(handleOf(run)?.claim.pane),
        }
      : null;
  }

  async stageText(run: Run, id: string, text: string): Promise<void> {
    const { socket } = await this.paneForInput(run);
    await tmuxOrThrow(socket, ["load-buffer", "-b", `curfew-${id}`, "-"], text);
  }

  async pasteStaged(run: Run, id: string): Promise<void> {
    await pasteBuffer(await this.paneForInput(run), `curfew-${id}`);
  }

  async pressKey(run: Run, key: string): Promise<void> {
    await sendKey(await this.paneForInput(run), key);
  }

  async discardStaged(run: Run, id: string): Promise<void> {
    const handle = handleOf(run);
    if (handle && isServerAlive(handle)) await tmux(handle.socket, ["delete-buffer", "-b", `curfew-${id}`]);
  }

  async eraseTyped(run: Run, count: number): Promise<void> {
    const pane = await findPane(handleOf(run));
    if (pane && !pane.dead) await erase(pane, `curfew-erase-${run.runId}`, count);
  }

  async modeOf(run: Run): Promise<"line" | "hidden-line" | "key" | "own" | null> {
    const pane = await findPane(handleOf(run));
    if (!pane) return null;
    const device = await tmuxOrThrow(pane.socket, ["display-message", "-p", "-t", pane.id, "#{pane_tty}"]);
    const { status, stdout } = await exec("sh", ["-c", 'stty -a <"$1"', "sh", device.trim()], {
      timeoutMs: 2000,
    });
    const settings = stdout.split(/\s+/);
    if (status !== 0) return null;
    if (settings.includes("icanon")) return settings.includes("echo") ? "line" : "hidden-line";
    return settings.includes("echo") ? "key" : "own";
  }

  async keepOpen(run: Run): Promise<void> {
    const pane = await findPane(handleOf(run));
    if (pane) await tmuxOrThrow(pane.socket, ["set-option", "-p", "-t", pane.id, "remain-on-exit", "on"]);
  }

  keepPlace(run: Run): Promise<void> {
    return keepPane(handleOf(run));
  }

  leaveNotice(run: Run, lines: string[]): Promise<void> {
    return leaveNotice(run, lines);
  }

  private async paneForInput(run: Run): Promise<Pane> {
    const pane = await findPane(handleOf(run));
    return requireInputOn(
      await requireInput(this.tracker, run, pane, pane && !pane.dead ? inspector().read(pane.pid) : null),
    );
  }
}
