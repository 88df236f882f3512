import { isShell } from "@/lib/backends/processes/shells";
import type { KnownClis } from "@/lib/backends/processes/types";
import { isUsersSocket } from "./client";
import type { Pane } from "./panes";

/** Where automatic renaming is off for all windows, each keeps the name of the program that opened it. */
const LAUNCHER = /^(env|node|npx|timeout|tmux|\[tmux\])$/;

export function givenWindowName({ socket, windowName }: Pane, clis: KnownClis): string | undefined {
  const name = windowName.trim();
  if (!name || !isUsersSocket(socket)) return undefined;
  return isShell([name]) || LAUNCHER.test(name) || clis.isAgentCli([name]) ? undefined : name;
}
