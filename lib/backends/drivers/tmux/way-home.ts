// Brings an agent back in the user's own tmux: in its pane, or else in a new window of its session.

import { setTimeout as sleep } from "node:timers/promises";
import { commandLineOf, inspector } from "@/lib/backends/processes/inspector";
import { isAtPrompt, isInteractiveShell } from "@/lib/backends/processes/shells";
import { scanProcesses } from "@/lib/backends/processes/table";
import { keyOf } from "@/lib/backends/processes/types";
import { shellJoin } from "@/lib/util/shell";
import { pollUntil } from "@/lib/util/wait";
import type { Run } from "../contract";
import { isUsersSocket, tmuxOrThrow } from "./client";
import { pasteBuffer, sendKey } from "./input";
import { type Home, isServerAlive, listPanes, listPanesFor, type Pane, type TmuxHandle } from "./panes";
import { reviveAsShell, SLEEPER, START_SHELL } from "./sleeping-pane";

const PROMPT_WAIT_MS = 3000;
const START_WAIT_MS = 10_000;

/** A shell drops what arrives while it is handling an interrupt. */
const AFTER_INTERRUPT_MS = 200;

/** Runs its arguments, and then becomes the user's shell. */
const THEN_SHELL = ["/bin/sh", "-c", `trap : INT QUIT; "$@"; ${START_SHELL}`, "sh"];

interface Start {
  /** It holds no user text, and starts the run only once however often it is run. */
  command: string[];
  hasStarted(): boolean;
}

function lastTmuxHandle({ lastHandle }: Run): TmuxHandle | null {
  return lastHandle && "paneId" in lastHandle ? (lastHandle as TmuxHandle) : null;
}

/** Where its last run was, or would have been had its session been there. */
export function homeOf(run: Run): Home | undefined {
  return lastTmuxHandle(run)?.home;
}

/** A server never gives out a pane's id twice, so the pane is the same one even if its process is not. */
async function lastPaneOf(last: TmuxHandle): Promise<Pane | undefined> {
  if (!isUsersSocket(last.socket) || !isServerAlive(last)) return undefined;
  const pane = (await listPanesFor(last)).get(last.paneId);
  return pane?.serverPid === last.claim.host?.pid ? pane : undefined;
}

/** Whether the pane's own shell, or the one that the agent was typed into, waits for a command. */
async function isAtOwnPrompt(pane: Pane, last: TmuxHandle): Promise<boolean> {
  const table = await scanProcesses();
  const shell = table.at(table.at(pane.pid)?.foregroundGroupId ?? -1);
  if (!shell || !inspector().belongsToCurrentUser(shell.pid)) return false;
  const typedInto = last.shell ?? last.claim.shell;
  const isOwn = shell.pid === pane.pid || (typedInto !== null && keyOf(typedInto) === keyOf(shell));
  return isOwn && isInteractiveShell(commandLineOf(shell.pid)) && isAtPrompt(table, shell);
}

/** The command is typed, because replacing the pane's shell would end that shell's other jobs. */
async function startInPane(run: Run, found: Pane, last: TmuxHandle, start: Start): Promise<boolean> {
  const pane = found.dead ? await reviveAsShell(found) : found;
  if (!pane || pane.isInputOff) return false;
  const awaitPrompt = (): Promise<unknown> =>
    pollUntil(() => isAtOwnPrompt(pane, last), { timeoutMs: PROMPT_WAIT_MS });
  if (!(await awaitPrompt())) return false;
  // A half-typed line would otherwise run, with this command for its arguments.
  await sendKey(pane, "C-c");
  await sleep(AFTER_INTERRUPT_MS);
  if (!(await awaitPrompt())) return false;
  const buffer = `curfew-${run.runId}`;
  // The space keeps it out of the history of shells that are set up so.
  await tmuxOrThrow(pane.socket, ["load-buffer", "-b", buffer, "-"], ` ${shellJoin(start.command)}`);
  await tmuxOrThrow(pane.socket, ["set-option", "-pu", "-t", pane.id, SLEEPER]);
  await pasteBuffer(pane, buffer);
  await sendKey(pane, "Enter");
  return Boolean(await pollUntil(start.hasStarted, { timeoutMs: START_WAIT_MS }));
}

async function startInWindow({ socket, sessionId }: Pane, name: string, { command }: Start): Promise<void> {
  // tmux expands formats in a window's name.
  const plainName = name.replace(/[^\p{L}\p{N} _./@+-]/gu, "-");
  const open = ["new-window", "-d", "-t", `${sessionId}:`, "-n", plainName];
  await tmuxOrThrow(socket, [...open, "--", ...THEN_SHELL, ...command]);
}

async function anyPaneIn({ socket, session }: Home): Promise<Pane | undefined> {
  const panes = isUsersSocket(socket) ? await listPanes(socket).catch(() => null) : null;
  return [...(panes?.values() ?? [])].find((pane) => pane.session === session);
}

/** False if the agent has no session of the user's to go back to. */
export async function startAtHome(run: Run, start: Start): Promise<boolean> {
  const last = lastTmuxHandle(run);
  if (!last) return false;
  const pane = await lastPaneOf(last);
  if (pane && (await startInPane(run, pane, last, start))) return true;
  const neighbour = pane ?? (last.home && (await anyPaneIn(last.home)));
  if (neighbour) await startInWindow(neighbour, run.name ?? "agent", start);
  return neighbour !== undefined;
}

/** The user's pane that a run's wrapper is in, given the wrapper and its ancestors. */
export async function paneAtHome(run: Run, lineage: number[]): Promise<Pane | undefined> {
  const last = lastTmuxHandle(run);
  const socket = last?.home?.socket ?? last?.socket;
  const panes = socket && isUsersSocket(socket) ? await listPanes(socket).catch(() => null) : null;
  return [...(panes?.values() ?? [])].find(({ pid }) => lineage.includes(pid));
}
