import fs from "node:fs";
import { inspector } from "@/lib/backends/processes/inspector";
import { sendSignal } from "@/lib/backends/processes/signal";
import { type ProcessTable, scanProcesses } from "@/lib/backends/processes/table";
import { keyOf, type ProcessId, type ProcessInfo } from "@/lib/backends/processes/types";
import { keepOnly } from "@/lib/util/collections";
import { pollUntil } from "@/lib/util/wait";
import { inSocketFolder, prepareSocketFolder } from "./client";

export interface Server {
  process: ProcessInfo;
  socket: string;
}

const RESTORE_MS = 2000;

/** By process key. A server keeps its path, even after the file has gone. */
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

/** A cleaner of /tmp may delete a socket, and tmux makes it again on SIGUSR1. Never one that another server now has. */
export async function restoreSocket(socket: string, server: ProcessId): Promise<void> {
  if (fs.existsSync(socket)) return;
  if (inSocketFolder(socket)) prepareSocketFolder();
  if (sendSignal(server, "SIGUSR1") === "sent")
    await pollUntil(() => fs.existsSync(socket), { timeoutMs: RESTORE_MS });
}

/** The same for servers that no handle names. */
export async function restoreSockets(isWanted: (socket: string) => boolean): Promise<void> {
  for (const { process, socket } of serversIn(await scanProcesses()))
    if (inSocketFolder(socket) && isWanted(socket)) await restoreSocket(socket, process);
}
