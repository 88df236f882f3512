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

/** This user's tmux servers, the newest first. */
export function serversIn(table: ProcessTable): Server[] {
  // A client has the same name on macOS, and no children.
  const named = table.all.filter(
    ({ name, pid }) => name.startsWith("tmux") && table.childrenOf(pid).length > 0,
  );
  keepOnly(sockets, named.map(keyOf));
  for (const info of named) {
    if (sockets.has(keyOf(info)) || !inspector().belongsToCurrentUser(info.pid)) continue;
    const listener = inspector()
      .sockets([info.pid])
      .find(({ address, isTcp }) => address && !isTcp);
    if (listener?.address) sockets.set(keyOf(info), listener.address);
  }
  return named
    .flatMap((process) => {
      const socket = sockets.get(keyOf(process));
      return socket ? [{ process, socket }] : [];
    })
    .sort((a, b) => inspector().startedAt(b.process) - inspector().startedAt(a.process));
}
