import { paneProcessIn } from "@/lib/backends/processes/claim";
import { lookUp } from "@/lib/backends/processes/inspector";
import type { ProcessId } from "@/lib/backends/processes/types";
import { batched } from "@/lib/util/batched";
import type { ExitStatus, Run } from "../contract";
import type { LocalHandle } from "../local/run-folders";
import { signalName } from "../local/run-folders";
import { tmuxOrThrow } from "./client";
import { restoreSocket } from "./restore-socket";

export interface Home {
  socket: string;
  session: string;
}

export interface TmuxHandle extends LocalHandle {
  socket: string;
  paneId: string;
  /** The user's session that it belongs in. It is handed on from run to run, even while that session is gone. */
  home?: Home;
  /** For a run that was woken in the user's pane: the shell that started it, which need not be the pane's first. */
  shell?: ProcessId;
  /** Only in older handles: its pane's shell stands for a loop that was typed there, which a prompt ends. */
  endsAtPrompt?: boolean;
}

export interface Pane {
  socket: string;
  serverPid: number;
  id: string;
  pid: number;
  dead: boolean;
  exit: ExitStatus;
  /** When its window last had output, in whole seconds since the epoch. */
  activityAt: number;
  isAloneInWindow: boolean;
  cursorRow: number;
  windowId: string;
  /** A client has at some time been attached to its session. */
  wasAttached: boolean;
  /** It was opened with a command, and not as a shell. */
  hasCommand: boolean;
  isInputOff: boolean;
  /** Window and pane number, as in `0.1`. */
  position: string;
  session: string;
  sessionId: string;
  /** Its window's name, unless tmux chooses that. */
  windowName: string;
}

const FORMAT = [
  "#{pid}",
  "#{pane_id}",
  "#{pane_pid}",
  "#{pane_dead}",
  "#{pane_dead_status}",
  "#{pane_dead_signal}",
  "#{window_activity}",
  "#{window_panes}",
  "#{cursor_y}",
  "#{window_id}",
  "#{session_last_attached}",
  "#{?pane_start_command,1,0}",
  "#{pane_input_off}",
  "#{window_index}.#{pane_index}",
  "#{session_id}",
  "#{?automatic-rename,,#{s/[\t\n]/ /:window_name}}",
  "#{session_name}",
].join("\t");

export function handleOf(run: Run): TmuxHandle | null {
  return run.handle as TmuxHandle | null;
}

export function parsePane(socket: string, line: string): Pane {
  const [
    serverPid,
    id = "",
    pid,
    dead,
    status,
    signal,
    activityAt,
    panes,
    cursorRow,
    windowId = "",
    attachedAt,
    hasCommand,
    isInputOff,
    position = "",
    sessionId = "",
    windowName = "",
    ...session
  ] = line.split("\t");
  if (!/^%\d+$/.test(id)) throw new Error("tmux listed its panes in a form that Curfew cannot read.");
  return {
    socket,
    serverPid: Number(serverPid),
    id,
    pid: Number(pid),
    dead: dead === "1",
    exit: { code: status ? Number(status) : null, signal: signal ? signalName(Number(signal)) : null },
    activityAt: Number(activityAt),
    isAloneInWindow: panes === "1",
    cursorRow: Number(cursorRow),
    windowId,
    wasAttached: Number(attachedAt) > 0,
    hasCommand: hasCommand === "1",
    isInputOff: isInputOff === "1",
    position,
    sessionId,
    windowName,
    session: session.join("\t"),
  };
}

/** This is how a server with no sessions answers. */
export const NO_SESSIONS = "no current target";

async function readPanes(socket: string): Promise<Map<string, Pane>> {
  const panes = new Map<string, Pane>();
  let listing: string;
  try {
    listing = await tmuxOrThrow(socket, ["list-panes", "-a", "-F", FORMAT]);
  } catch (error) {
    if (String(error).includes(NO_SESSIONS)) return panes;
    throw error;
  }
  for (const line of listing.split("\n").filter(Boolean)) {
    const pane = parsePane(socket, line);
    const first = panes.get(pane.id) ?? pane;
    panes.set(pane.id, { ...first, wasAttached: first.wasAttached || pane.wasAttached });
  }
  return panes;
}

const sharedListing = batched(async (socket: string, callers: null[]) => {
  const panes = await readPanes(socket);
  return callers.map(() => panes);
});

/** By pane id. A window linked into several sessions is listed under the first. Callers at one time share one call. */
export function listPanes(socket: string): Promise<Map<string, Pane>> {
  return sharedListing(socket, null);
}

/** The ids of the panes whose window has had output. tmux compares these numbers as text, and they have one length. */
export async function panesActiveSince(socket: string, since: Date): Promise<string[]> {
  const isActive = `#{>=:#{window_activity},${Math.floor(since.getTime() / 1000)}}`;
  return (await tmuxOrThrow(socket, ["list-panes", "-a", "-f", isActive, "-F", "#{pane_id}"])).split("\n");
}

export async function listPanesFor({ socket, claim }: TmuxHandle): Promise<Map<string, Pane>> {
  if (claim.host) await restoreSocket(socket, claim.host);
  return listPanes(socket);
}

export function isServerAlive({ claim }: TmuxHandle): boolean {
  return claim.host !== null && lookUp(claim.host) !== null;
}

/**
 * Pane ids start again with each server, so a pane is ours only if its server and process are too.
 * The caller checks, after the listing, that the server with that pid is still the same one.
 */
export function matchPane(handle: TmuxHandle, panes: Map<string, Pane>): Pane | null {
  const pane = panes.get(handle.paneId);
  const isOurs = pane?.serverPid === handle.claim.host?.pid && pane?.pid === paneProcessIn(handle.claim).pid;
  return pane && isOurs ? pane : null;
}

export async function findPane(handle: TmuxHandle | null): Promise<Pane | null> {
  if (!handle || !isServerAlive(handle)) return null;
  try {
    const pane = matchPane(handle, await listPanesFor(handle));
    return isServerAlive(handle) ? pane : null;
  } catch (error) {
    // A server exits with its last pane, perhaps while it is being asked.
    if (isServerAlive(handle) && !/no server running|server exited/.test(String(error))) throw error;
    return null;
  }
}

/** What `matchPane` compares, for a command that checks and acts in one call. */
export const IDENTITY_FORMAT = "#{pid} #{pane_id} #{pane_pid}";

export function identityOf({ claim, paneId }: TmuxHandle): string {
  return `${claim.host?.pid} ${paneId} ${paneProcessIn(claim).pid}`;
}

/** False if the run never had a pane, or its server has ended. */
export async function reachServer(handle: TmuxHandle): Promise<boolean> {
  if (!/^%\d+$/.test(handle.paneId) || !handle.claim.host || !isServerAlive(handle)) return false;
  await restoreSocket(handle.socket, handle.claim.host);
  return true;
}
