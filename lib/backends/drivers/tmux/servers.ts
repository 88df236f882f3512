import { inspector } from "@/lib/backends/processes/inspector";
import type { ProcessTable } from "@/lib/backends/processes/table";
import { keyOf, type ProcessInfo } from "@/lib/backends/processes/types";
import { keepOnly } from "@/lib/util/collections";

export interface Server {
  process: ProcessInfo;
  socket: string;
}

/** Socket paths by server process. A server keeps its path even after the file is deleted. */
const sockets = new Map<string, string>();

/** When each of the others was last asked. One in another network namespace never shows its socket. */
const missedAt = new Map<string, number>();
const ASK_AGAIN_MS = 10_000;

const byTable = new WeakMap<ProcessTable, Server[]>();

/** This user's tmux servers, the newest first. */
export function serversIn(table: ProcessTable): Server[] {
  const servers = byTable.get(table) ?? findServers(table);
  byTable.set(table, servers);
  return servers;
}

function findServers(table: ProcessTable): Server[] {
  // A client has the same name on macOS, and no children.
  const named = table.all.filter(
    ({ name, pid }) => name.startsWith("tmux") && table.childrenOf(pid).length > 0,
  );
  keepOnly(sockets, named.map(keyOf));
  keepOnly(missedAt, named.map(keyOf));
  for (const info of named) {
    if (performance.now() - (missedAt.get(keyOf(info)) ?? -ASK_AGAIN_MS) < ASK_AGAIN_MS) continue;
    if (sockets.has(keyOf(info)) || !inspector().belongsToCurrentUser(info.pid)) continue;
    const listener = inspector()
      .sockets([info.pid])
      .find(({ address, isTcp }) => address && !isTcp);
    if (listener?.address) sockets.set(keyOf(info), listener.address);
    else missedAt.set(keyOf(info), performance.now());
  }
  return named
    .flatMap((process) => {
      const socket = sockets.get(keyOf(process));
      return socket ? [{ process, socket }] : [];
    })
    .sort((a, b) => inspector().startedAt(b.process) - inspector().startedAt(a.process));
}
