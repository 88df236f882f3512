import { groupBy } from "@/lib/util/collections";
import { commandLineOf, inspector } from "./inspector";
import type { Spared } from "./ownership";
import type { ProcessTable } from "./table";
import type { KnownClis, ProcessInfo } from "./types";

const TERMINAL_DEVICE = /^\/dev\/(pts\/|ttys)\d+$/;

/** The title that OpenSSH gives a connection that it shares. */
const SSH_MASTER = /^ssh: .* \[mux\]/;

/** The peer of a Unix socket whose other end has closed. A server may hold such a one for long. */
const HUNG_UP = "0";

interface SharingContext {
  members: ProcessInfo[];
  /** The agent's topmost processes. */
  roots: ProcessInfo[];
  clis: KnownClis;
  /** For a freeze: a frozen server would also hang clients that connect later. */
  isFreeze: boolean;
}

/** The pids of members that have a client outside the agent. */
function servingOthers(members: ProcessInfo[], mayServe: (pid: number, isTcp: boolean) => boolean): number[] {
  const sockets = inspector().sockets(members.map(({ pid }) => pid));
  const inside = new Set(sockets.flatMap(({ peer }) => peer ?? []));
  const served = sockets.filter(({ id, address, peer }) => address && !inside.has(id) && peer !== HUNG_UP);
  return [...groupBy(served, ({ address }) => address).values()].flatMap((same) => {
    // One socket is the listener itself, which a forking server's children hold too.
    const hasClient = new Set(same.map(({ id }) => id)).size > 1;
    return hasClient ? same.flatMap(({ pid, isTcp }) => (mayServe(pid, isTcp) ? pid : [])) : [];
  });
}

/** For terminal servers such as screen, which keep no connection to their clients. */
function whyTerminalsAreShared(
  table: ProcessTable,
  server: ProcessInfo,
  members: ProcessInfo[],
): string | null {
  const terminals = table.childrenOf(server.pid).filter(({ foregroundGroupId }) => foregroundGroupId > 0);
  if (server.foregroundGroupId > 0 || terminals.length === 0) return null;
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

/** Processes that the agent started and that others now use. The agent's own program never counts as shared. */
export function findShared(
  table: ProcessTable,
  { members, roots, clis, isFreeze }: SharingContext,
): Spared[] {
  const below = new Set(
    [...roots, ...roots.flatMap((root) => table.descendantsOf(root))].map(({ pid }) => pid),
  );
  const isApart = ({ pid, sessionId, foregroundGroupId }: ProcessInfo): boolean =>
    !below.has(pid) ||
    !roots.some((root) => root.sessionId === sessionId && root.foregroundGroupId === foregroundGroupId);
  const daemons = members
    // One that is frozen already serves nobody, and must be thawed with the rest.
    .filter((info) => isApart(info) && info.state !== "stopped")
    // tmux is asked directly. Its connections prove nothing, because Curfew's own calls are among them.
    .filter(({ name, pid }) => !name.startsWith("tmux") && !clis.isAgentCli(commandLineOf(pid)));
  if (daemons.length === 0) return [];
  // A development server that is still the agent's child stays the agent's, even with a browser connected.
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
