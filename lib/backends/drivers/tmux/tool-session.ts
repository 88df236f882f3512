/** Starts a run in the session where another tool looks for it, on one of the user's own servers. */

import os from "node:os";
import path from "node:path";
import type { Session } from "@/lib/backends/processes/launch";
import { withoutPathMarks } from "@/lib/backends/processes/marks";
import { scanProcesses } from "@/lib/backends/processes/table";
import { CurfewError } from "@/lib/util/errors";
import { exec } from "@/lib/util/exec";
import { alreadyRunning, isOccupied } from "../local/duplicate";
import type { LocalOptions } from "../local/machine";
import { chain, defaultSocket, prepareSocketFolder } from "./client";
import { listPanes, type Pane } from "./panes";
import { SLOW_TMUX_MS } from "./slow-or-hung";

/** tmux gives some other characters a meaning in a name. */
const PLAIN_NAME = /^\w[\w@-]*$/;

export function socketOf({ server }: Session): string {
  return path.join(path.dirname(defaultSocket()), path.basename(server));
}

async function panesOf(session: Session): Promise<Pane[]> {
  const panes = await listPanes(socketOf(session)).catch((error) => {
    if (!/no server running|error connecting|server exited/.test(String(error))) throw error;
    return new Map<string, Pane>();
  });
  return [...panes.values()].filter((pane) => pane.session === session.name);
}

/** Throws if the tool has started the agent again by itself. Returns the panes that the session still has. */
export async function requireVacantSession(
  session: Session,
  isAgentCli: LocalOptions["isAgentCli"],
): Promise<Pane[]> {
  if (!PLAIN_NAME.test(session.name))
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `Curfew cannot make a tmux session named "${session.name}".`,
      "Start the agent from its own tool, and adopt it again.",
    );
  const panes = await panesOf(session);
  const table = await scanProcesses();
  // A tool runs its agent in the first pane. The others are the user's, unless an agent CLI runs there.
  const taken = panes.find(
    (pane, index) => !pane.dead && isOccupied(table, pane.pid, index === 0 ? () => true : isAgentCli),
  );
  if (taken) throw alreadyRunning(`tmux ${session.server} ${session.name}:${taken.position}`);
  return panes;
}

export async function startInSession(
  session: Session,
  command: string[],
  isAgentCli: LocalOptions["isAgentCli"],
): Promise<void> {
  prepareSocketFolder();
  const [first] = await requireVacantSession(session, isAgentCli);
  const current = `=${session.name}:`;
  const open = first
    ? ["new-window", "-t", current]
    : ["new-session", "-d", "-s", session.name, "-x", "120", "-y", "36"];
  const commands = [
    [...open, "--", ...command],
    // Keeps the last screen until Curfew has saved it.
    ["set-option", "-w", "-t", current, "remain-on-exit", "on"],
    // The shell that it last ran in is still there, and the tool types into the first window.
    ...(first
      ? [
          ["swap-window", "-s", current, "-t", `${current}^`],
          ["select-window", "-t", `${current}^`],
        ]
      : []),
  ];
  // If this starts the server, the user's later sessions inherit its environment.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(CURFEW_.*|TMUX|TMUX_PANE|NODE_ENV)$/.test(name)),
  );
  const { status, stderr } = await exec("tmux", ["-u", "-S", socketOf(session), ...chain(commands)], {
    env: { ...env, PATH: withoutPathMarks(env.PATH) },
    cwd: os.homedir(),
    timeoutMs: SLOW_TMUX_MS,
  });
  if (stderr.includes("duplicate session")) throw alreadyRunning(`tmux ${session.server} ${session.name}`);
  if (status !== 0) throw new Error(`tmux failed: ${stderr.trim()}`);
}
