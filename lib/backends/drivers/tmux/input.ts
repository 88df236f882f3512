import { CurfewError } from "@/lib/util/errors";
import { isCharacter } from "@/lib/util/keys";
import { chain, tmux, tmuxOrThrow } from "./client";
import type { Pane } from "./panes";

const KEY_NAME = /^\w[\w-]*$/;

/** In copy mode, or a menu, a key would run tmux's own binding, and a paste would lose its brackets. */
const leaveMode = ({ id }: Pane): string[] => ["copy-mode", "-q", "-t", id];

export function requireInputOn(pane: Pane): Pane {
  if (!pane.isInputOff) return pane;
  throw new CurfewError(
    "FAILED_PRECONDITION",
    "Input to its tmux pane is switched off.",
    "Switch it on there with `tmux select-pane -e`.",
  );
}

/** With synchronize-panes on, tmux copies a key to the whole window. So it is off for this key, within one command. */
export async function sendKey(pane: Pane, pressed: string): Promise<void> {
  // By its number, a character needs no quoting inside the nested commands.
  const key =
    isCharacter(pressed) && !KEY_NAME.test(pressed) ? `0x${pressed.codePointAt(0)?.toString(16)}` : pressed;
  if (!KEY_NAME.test(key)) throw new Error(`"${key}" is not the name of a key.`);
  const send = `send-keys -t ${pane.id} ${key}`;
  const set = (flags: string, value = ""): string =>
    `set-option -p${flags} -t ${pane.id} synchronize-panes ${value}`;
  const ifSynchronized = ["if-shell", "-F", "-t", pane.id];
  // -o does not overwrite a value set on the pane itself, which tells that apart from one inherited from the window.
  const own = `${set("", "off")} ; ${send} ; ${set("", "on")}`;
  const inherited = `${send} ; ${set("u")}`;
  const alone = `${set("oq", "off")} ; ${ifSynchronized.join(" ")} '#{pane_synchronized}' '${own}' '${inherited}'`;
  await tmuxOrThrow(
    pane.socket,
    chain([leaveMode(pane), [...ifSynchronized, "#{pane_synchronized}", alone, send]]),
  );
}

/** Pasting deletes the buffer in the same command, so a second call finds nothing to paste. */
export async function pasteBuffer(pane: Pane, buffer: string): Promise<void> {
  const paste = ["paste-buffer", "-p", "-d", "-b", buffer, "-t", pane.id];
  const { status, stderr } = await tmux(pane.socket, chain([leaveMode(pane), paste]));
  if (status !== 0 && !stderr.includes("no buffer")) throw new Error(`tmux failed: ${stderr.trim()}`);
}

/** Sends the backspaces as a paste, which reaches only this pane, in any mode. */
export async function erase(pane: Pane, buffer: string, count: number): Promise<void> {
  await tmuxOrThrow(pane.socket, ["load-buffer", "-b", buffer, "-"], "\x7f".repeat(count));
  const paste = ["paste-buffer", "-d", "-b", buffer, "-t", pane.id];
  // From 3.7 on, tmux spells control characters out unless it gets -S, which older versions refuse.
  if ((await tmux(pane.socket, [...paste, "-S"])).status !== 0) await tmuxOrThrow(pane.socket, paste);
}
