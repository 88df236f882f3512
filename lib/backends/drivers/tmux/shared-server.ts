import type { Spared } from "@/lib/backends/processes/ownership";
import type { ProcessTable } from "@/lib/backends/processes/table";
import type { ProcessInfo } from "@/lib/backends/processes/types";
import { hasPathMark } from "./opened-panes";
import { listPanes } from "./panes";
import { type Server, serversIn } from "./servers";

async function whyShared(
  table: ProcessTable,
  { process, socket }: Server,
  agentId: string,
): Promise<string | null> {
  const listed = await listPanes(socket).catch(() => null);
  const panes = [...(listed?.values() ?? [])].filter(({ serverPid }) => serverPid === process.pid);
  if (panes.length === 0) return "It is a tmux server that did not say whose sessions it holds.";
  if (panes.some(({ wasAttached }) => wasAttached))
    return "It is a tmux server that someone has attached to.";
  const isAgents = panes.every((pane) => pane.id === "%0" || pane.dead || hasPathMark(table, pane, agentId));
  return isAgents ? null : "It is a tmux server that holds other sessions.";
}

/**
 * An agent that runs `tmux` may happen to start a server that others then use, and all their sessions inherit
 * its marks. Such a server is the agent's only while nobody has attached, and the agent opened every pane.
 */
export async function sharedAmong(
  table: ProcessTable,
  members: ProcessInfo[],
  agentId: string,
): Promise<Spared[]> {
  const candidates = members.filter(
    ({ name, pid }) => name.startsWith("tmux") && table.childrenOf(pid).length > 0,
  );
  const servers = candidates.length > 0 ? serversIn(table) : [];
  const verdicts = candidates.map(async (process): Promise<Spared[]> => {
    const socket = servers.find((server) => server.process.pid === process.pid)?.socket ?? "/dev/null";
    const reason = await whyShared(table, { process, socket }, agentId);
    return reason ? [{ process, reason }] : [];
  });
  return (await Promise.all(verdicts)).flat();
}
