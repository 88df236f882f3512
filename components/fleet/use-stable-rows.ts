import { useState } from "react";
import type { AgentView } from "@/lib/model/shapes/agents";
import { useMe } from "../data/me";
import { arrange, type FleetView, holdInPlace, type Row } from "./arrange";

/**
 * The fleet's rows, which do not move while `isHeld`: a row that slid away between aiming and clicking would put
 * another agent under the Kill button. A change of view applies at once, since the person made it.
 */
export function useStableRows(agents: AgentView[], view: FleetView, isHeld: boolean): Row[] {
  const viewKey = JSON.stringify(view);
  const [hold, setHold] = useState<{ viewKey: string; rows: Row[] } | null>(null);
  const current = arrange(agents, view, useMe().actor.id);
  if (!isHeld) {
    if (hold) setHold(null);
    return current;
  }
  const rows = hold?.viewKey === viewKey ? holdInPlace(hold.rows, current, agents) : current;
  if (hold?.viewKey !== viewKey || rows.length !== hold.rows.length) setHold({ viewKey, rows });
  return rows;
}
