// What becomes of the user's own pane while its agent is stopped.

import fs from "node:fs";
import { commandLineOf, inspector } from "@/lib/backends/processes/inspector";
import { isInteractiveShell } from "@/lib/backends/processes/shells";
import { oneLine } from "@/lib/util/terminal-text";
import { pollUntil } from "@/lib/util/wait";
import type { Run } from "../contract";
import { chain, isUsersSocket, socketIn, tmuxOrThrow } from "./client";
import { findPane, handleOf, listPanes, type Pane, type TmuxHandle } from "./panes";

/** tmux sets SHELL in each pane to its `default-shell`. */
export const START_SHELL = 'exec "$SHELL" -l';

/** A pane option that says that Curfew, and not the user, turned `remain-on-exit` on. */
const KEPT = "@curfew-kept";
/** A pane option that holds the id of the agent that sleeps there. */
export const SLEEPER = "@curfew-asleep";
const SETTLE_MS = 2000;

function isShellInFront({ pid, dead }: Pane): boolean {
  const leader = dead ? null : inspector().read(pid);
  return leader !== null && isInteractiveShell(commandLineOf(leader.foregroundGroupId));
}

async function findUsersPane(handle: TmuxHandle | null): Promise<Pane | null> {
  return handle && isUsersSocket(handle.socket) ? findPane(handle) : null;
}

export async function keepPane(handle: TmuxHandle | null): Promise<void> {
  const pane = await findUsersPane(handle);
  if (!pane || handle?.claim.shell || handle?.claim.pane) return;
  const keep = `set-option -p -t ${pane.id} remain-on-exit on ; set-option -p -t ${pane.id} ${KEPT} 1`;
  await tmuxOrThrow(pane.socket, ["if-shell", "-F", "-t", pane.id, "#{!=:#{remain-on-exit},on}", keep]);
}

/** Gives a dead pane a shell, and its own setting back. Without -k, tmux refuses to replace a process that lives. */
export async function reviveAsShell({ socket, id, dead }: Pane): Promise<Pane | undefined> {
  const restore = `set-option -pu -t ${id} remain-on-exit ; set-option -pu -t ${id} ${KEPT}`;
  await tmuxOrThrow(
    socket,
    chain([
      ...(dead ? [["respawn-pane", "-t", id, "--", "/bin/sh", "-c", START_SHELL]] : []),
      ["if-shell", "-F", "-t", id, `#{${KEPT}}`, restore],
    ]),
  );
  return (await listPanes(socket)).get(id);
}

/** Scrolls by one, and inserts a line above the cursor's, so that the prompt stays as the shell drew it. */
const aboveCursor = (line: string): string => `\x1bD\x1b[A\x1b7\x1b[L\r\x1b[0;1m${line}\x1b8\x1b[B`;

async function showAbovePrompt({ socket, id }: Pane, lines: string[]): Promise<void> {
  const answer = await tmuxOrThrow(socket, ["display-message", "-p", "-t", id, "#{pane_width} #{pane_tty}"]);
  const [width, terminal = ""] = answer.trim().split(" ");
  const row = new RegExp(`.{1,${Math.max(1, Number(width) - 1)}}`, "gu");
  const rows = lines.flatMap((line) => oneLine(line).match(row) ?? []);
  const { O_WRONLY, O_NOCTTY, O_NONBLOCK } = fs.constants;
  fs.writeFileSync(terminal, rows.map(aboveCursor).join(""), {
    flag: (O_WRONLY | O_NOCTTY | O_NONBLOCK) as unknown as string,
  });
}

export async function leaveNotice(run: Run, lines: string[]): Promise<void> {
  const handle = handleOf(run);
  // What ran the agent takes a moment to end, or to become a shell.
  await pollUntil(
    async () => {
      const pane = await findUsersPane(handle);
      return !pane || pane.dead || isShellInFront(pane);
    },
    { timeoutMs: SETTLE_MS },
  );
  const found = await findUsersPane(handle);
  const pane = found && (await reviveAsShell(found));
  if (!pane) return;
  await tmuxOrThrow(pane.socket, ["set-option", "-p", "-t", pane.id, SLEEPER, run.agentId]);
  // Another program, such as an editor, keeps its screen to itself.
  if (found.dead || isShellInFront(pane)) await showAbovePrompt(pane, lines);
}

/** The id of the agent that sleeps in the pane that a command runs in, given that command's environment. */
export async function sleeperHere({ TMUX, TMUX_PANE }: NodeJS.ProcessEnv): Promise<string | null> {
  if (!TMUX || !TMUX_PANE) return null;
  const show = ["show-options", "-pqv", "-t", TMUX_PANE, SLEEPER];
  return tmuxOrThrow(socketIn(TMUX), show).then(
    (id) => id.trim() || null,
    () => null,
  );
}
