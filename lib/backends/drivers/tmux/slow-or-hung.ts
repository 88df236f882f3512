import { scanProcesses } from "@/lib/backends/processes/table";
import { sumBy } from "@/lib/util/collections";
import { serversIn } from "./servers";

/** How long a tmux that is working may take. On a busy machine it waits for the processor, and for earlier calls. */
export const SLOW_TMUX_MS = 20_000;

/**
 * For one call that is late: says whether tmux is only slow. It has hung if its server is stopped, or if neither
 * the server nor the client has worked since this was last asked.
 */
export function whileTmuxWorks(socket: string): (clientPid: number, waitedMs: number) => Promise<boolean> {
  let lastCpuMs: number | null = null;
  return async (clientPid, waitedMs) => {
    if (waitedMs >= SLOW_TMUX_MS) return false;
    const table = await scanProcesses();
    const server = serversIn(table).find((found) => found.socket === socket)?.process;
    if (server?.state === "stopped") return false;
    // The pid may be that of the shell that started the client.
    const both = [server, table.at(clientPid), ...table.childrenOf(clientPid)].flatMap((info) => info ?? []);
    const cpuMs = sumBy(both, (info) => info.cpuMs);
    const hasWorked = cpuMs !== lastCpuMs || both.some(({ state }) => state !== "sleeping");
    lastCpuMs = cpuMs;
    return hasWorked;
  };
}
