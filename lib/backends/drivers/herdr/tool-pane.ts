/** Another tool knows its agent's pane by the tokens on it. */

import type { Session } from "@/lib/backends/processes/launch";
import { scanProcesses } from "@/lib/backends/processes/table";
import { alreadyRunning, isOccupied } from "../local/duplicate";
import { ask, type HerdrPane } from "./client";
import { nameOf, panesByPid, unlessClosed } from "./panes";

/** Throws if the tool has started the agent again by itself. */
export async function requireVacantPane(socket: string, { server, name }: Session): Promise<void> {
  const panes = await panesByPid(socket);
  const table = await scanProcesses();
  for (const [pid, pane] of panes)
    if (nameOf(pane) === name && isOccupied(table, pid, () => true))
      throw alreadyRunning(`Herdr ${server} ${pane.pane_id}`);
}

export async function markPane(
  socket: string,
  { pane_id }: HerdrPane,
  { tokens = {} }: Session,
): Promise<void> {
  if (Object.keys(tokens).length > 0)
    await ask(socket, "pane.report_metadata", { pane_id, source: "curfew", tokens }).catch(unlessClosed);
}
