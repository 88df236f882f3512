// Runs in `curfew attach`, which may itself be inside a tmux.

import fs from "node:fs";
import { socketIn, tmux } from "./client";

interface Attachment {
  command: string[];
  /** How to get out again, leaving the agent running. */
  wayOut: string | null;
}

async function ask(socket: string, ...args: string[]): Promise<string> {
  return (await tmux(socket, args)).stdout.trim();
}

function isSameFile(one: string, other: string): boolean {
  return [one, other].every(fs.existsSync) && fs.realpathSync(one) === fs.realpathSync(other);
}

/** The key in a line of `list-keys`. */
async function keyFor(socket: string, table: string, command: string): Promise<string | undefined> {
  const bindings = await ask(socket, "list-keys", "-T", table);
  return bindings.match(new RegExp(`-T ${table} +\\\\?(\\S+) +${command}$`, "m"))?.[1];
}

const spelled = (key: string): string => key.replace(/^C-/, "Ctrl-").replace(/^M-/, "Alt-");

/** An outer tmux takes its own prefix, and passes it on only through its `send-prefix` key. */
async function keysToDetach(socket: string, outer: string | undefined): Promise<string[] | null> {
  const direct = await keyFor(socket, "root", "detach-client");
  if (direct) return [direct];
  const prefix = await ask(socket, "show-options", "-gv", "prefix");
  const detach = await keyFor(socket, "prefix", "detach-client");
  if (!detach) return null;
  if (!outer || prefix !== (await ask(outer, "show-options", "-gv", "prefix"))) return [prefix, detach];
  const passOn = await keyFor(outer, "prefix", "send-prefix");
  return passOn ? [prefix, passOn, detach] : null;
}

/** Fits a backend's attach command to where it is run. `inside` is the value of TMUX there. */
export async function attachmentFor(command: string[], inside: string | undefined): Promise<Attachment> {
  const [program, option, socket = "", verb, , pane = ""] = command;
  if (program !== "tmux" || option !== "-S" || verb !== "attach") return { command, wayOut: null };
  const outer = inside && socketIn(inside);
  if (outer && isSameFile(outer, socket))
    return { command: ["tmux", "-S", socket, "switch-client", "-t", pane], wayOut: null };
  const keys = await keysToDetach(socket, outer);
  const how = keys ? `press ${keys.map(spelled).join(", then ")}` : "close this pane or terminal";
  const wayOut = `To leave it running, ${how}.`;
  // What is printed before is hidden as soon as tmux takes the terminal. A delay of 0 lasts until a key is pressed.
  const show = [";", "display-message", "-d", "0", wayOut.replaceAll("#", "##")];
  return { command: outer ? [...command, ...show] : command, wayOut };
}
