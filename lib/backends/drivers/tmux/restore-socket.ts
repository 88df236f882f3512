import fs from "node:fs";
import { sendSignal } from "@/lib/backends/processes/signal";
import { scanProcesses } from "@/lib/backends/processes/table";
import type { ProcessId } from "@/lib/backends/processes/types";
import { pollUntil } from "@/lib/util/wait";
import { inSocketFolder, prepareSocketFolder } from "./client";
import { serversIn } from "./servers";

const RESTORE_MS = 2000;

/** A cleaner of /tmp may delete a socket, and tmux makes it again on SIGUSR1. A path that exists is left alone. */
export async function restoreSocket(socket: string, server: ProcessId): Promise<void> {
  if (fs.existsSync(socket)) return;
  if (inSocketFolder(socket)) prepareSocketFolder();
  if (sendSignal(server, "SIGUSR1") === "sent")
    await pollUntil(() => fs.existsSync(socket), { timeoutMs: RESTORE_MS });
}

/** Restores the sockets of running servers, for when no handle names the server. */
export async function restoreSockets(isWanted: (socket: string) => boolean): Promise<void> {
  for (const { process, socket } of serversIn(await scanProcesses()))
    if (inSocketFolder(socket) && isWanted(socket)) await restoreSocket(socket, process);
}
