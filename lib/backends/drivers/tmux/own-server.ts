import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { chain, prepareSocketFolder, tmuxAsFirstClient } from "./client";
import { restoreSockets } from "./restore-socket";

/** It needs no prefix, which a tmux around this one would take for its own. */
const LEAVE_KEY = "F12";

/** Set with each launch, because the server exits whenever its last agent has gone. */
const OPTIONS = [
  // Keeps the last screen until Curfew has saved it.
  ["-gw", "remain-on-exit", "on"],
  ["-gqw", "remain-on-exit-format", ""],
  ["-g", "history-limit", "5000"],
  ["-g", "escape-time", "10"],
  [
    "-g",
    "status-left",
    ` Curfew: press ${LEAVE_KEY}#{?#{m/r:^(tmux|screen),#{client_termname}},,#, or Ctrl-b and then d#,} to leave the agent running`,
  ],
  ["-g", "status-left-length", "80"],
  ["-gw", "window-status-current-format", ""],
  ["-gw", "automatic-rename", "off"],
];

const ATTEMPTS = 5;

/** Starts a session on Curfew's own server. One that already has that name is left as it is. */
export async function startSession(socket: string, name: string, command: string[]): Promise<void> {
  prepareSocketFolder();
  // Otherwise a second server would take the path, and the first could never be reached again.
  if (!fs.existsSync(socket)) await restoreSockets((found) => found === socket);
  const commands = chain([
    ["start-server"],
    ...OPTIONS.map((option) => ["set-option", ...option]),
    ["bind-key", "-n", LEAVE_KEY, "detach-client"],
    ["new-session", "-d", "-s", name, "-x", "120", "-y", "36", "--", ...command],
  ]);
  for (let attempt = 1; ; attempt++) {
    const { status, stderr } = await tmuxAsFirstClient(socket, ["-f", "/dev/null", ...commands]);
    if (status === 0 || stderr.includes("duplicate session")) return;
    const metExitingServer = /server exited|lost server|no server running/.test(stderr);
    if (!metExitingServer || attempt === ATTEMPTS) throw new Error(`tmux failed: ${stderr.trim()}`);
    await sleep(50 * attempt);
  }
}
