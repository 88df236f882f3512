import { groupBy } from "@/lib/util/collections";
import { commandLineOf, inspector } from "./inspector";
import type { Spared } from "./ownership";
import type { ProcessTable } from "./table";
import type { KnownClis, ProcessInfo } from "./types";

const TERMINAL_DEVICE = /^\/dev\/(pts\/|ttys)\d+$/;

/** The title that OpenSSH gives a connection that it shares. */
const SSH_MASTER = /^ssh: .* \[mux\]/;

export interface SharingTerms {
  members: ProcessInfo[];
  /** The agent's topmost processes. */
  roots: ProcessInfo[];
  clis: KnownClis;
  /** Frozen, a server would hang the clients that come later, too. */
  isFreeze: boolean;
}

/** Those that listen where something outside the agent is connected. */
function servingOthers(members: ProcessInfo[], mayServe: (pid: number, isTcp: boolean) => boolean): number[] {
  const sockets = inspector().sockets(members.map(({ pid }) => pid));
  const inside = new Set(sockets.flatMap(({ peer }) => peer ?? []));
  const served = sockets.filter(({ id, address }) => address !== null && !inside.has(id));
  return [...groupBy(served, ({ address }) => address).values()].flatMap((same) => {
    // One of them is the listener itself, which a forking server's children hold too.
    const hasClient = new Set(same.map(({ id }) => id)).size > 1;
    return hasClient ? same.flatMap(({ pid, isTcp }) => (mayServe(pid, isTcp) ? pid : [])) : [];
  });
}

/** For a server of terminals that keeps no connection to its clients, as screen does not. */
function whyTerminalsAreShared(
  table: ProcessTable,
  server: ProcessInfo,
  members: ProcessInfo[],
): string | null {
  const terminals = table.childrenOf(server.pid).filter(({ foregroundGroupId }) => foregroundGroupId > 0);
  // tmux is asked instead.
  if (server.foregroundGroupId > 0 || terminals.length === 0 || server.name.startsWith("tmux")) return null;
  if (terminals.length > 1)
    return "It is a terminal server, and nothing proves that all its terminals are the agent's.";
  const devicesOf = ({ pid }: ProcessInfo): string[] =>
    inspector()
      .openFiles(pid)
      .filter((file) => TERMINAL_DEVICE.test(file));
  const inside = new Set(members.filter(({ pid }) => pid !== server.pid).flatMap(devicesOf));
  return devicesOf(server).some((device) => !inside.has(device))
    ? "It is a terminal server that someone is attached to."
    : null;
}

/** What an agent happened to start, and others now use. Its own program never is, whoever talks to it. */
export function findShared(table: ProcessTable, { members, roots, clis, isFreeze }: SharingTerms): Spared[] {
  const below = new Set(
    [...roots, ...roots.flatMap((root) => table.descendantsOf(root))].map(({ pid }) => pid),
  );
  const isApart = ({ pid, sessionId, foregroundGroupId }: ProcessInfo): boolean =>
    !below.has(pid) ||
    !roots.some((root) => root.sessionId === sessionId && root.foregroundGroupId === foregroundGroupId);
  // One that is frozen already serves nobody, and must be thawed with the rest.
  const daemons = members.filter(
    (info) => isApart(info) && info.state !== "stopped" && !clis.isAgentCli(commandLineOf(info.pid)),
  );
  if (daemons.length === 0) return [];
  // A development server that is still the agent's child is its own, even with a browser on it.
  const serving = servingOthers(members, (pid, isTcp) => !isTcp || !below.has(pid));

  return daemons.flatMap((process): Spared[] => {
    const reason = serving.includes(process.pid)
      ? "Something outside the agent is connected to it."
      : isFreeze && SSH_MASTER.test(commandLineOf(process.pid).join(" "))
        ? "It is a shared ssh connection, and the next ssh to that host would hang."
        : !below.has(process.pid) && whyTerminalsAreShared(table, process, members);
    return reason ? [{ process, reason }] : [];
  });
}
