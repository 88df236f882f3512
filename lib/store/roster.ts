// A copy of the fleet in the home folder, for the commands that work without the server and its database.

import type { AgentRow } from "@/db/schema";
import type { Gate } from "@/db/types";
import { inspector } from "@/lib/backends/processes/inspector";
import { idOf, type ProcessId } from "@/lib/backends/processes/types";
import type { Home } from "@/lib/config/home";
import { isOutOfSpace, tryReadJson, writePrivateFile } from "@/lib/util/files";
import { type RunRecord, runRecordOf } from "./run-records";

export type RosterAgent = RunRecord & Pick<AgentRow, "phase" | "frozen" | "gate" | "wakeObstacle">;

export interface Roster {
  server: ProcessId | null;
  /** With several replicas, this machine's name. */
  machine: string | null;
  fleetGate: Gate | null;
  agents: RosterAgent[];
}

export function saveRoster(
  home: Home,
  machine: string | null,
  fleetGate: Gate | null,
  rows: AgentRow[],
): void {
  const own = inspector().read(process.pid);
  const agents = rows.map((row) => {
    const { phase, frozen, gate, wakeObstacle } = row;
    // A command may hold a secret, and stopping an agent does not need it.
    return { ...runRecordOf(row), command: [], phase, frozen, gate, wakeObstacle };
  });
  const roster: Roster = { server: own && idOf(own), machine, fleetGate, agents };
  try {
    writePrivateFile(home.roster, JSON.stringify(roster), { durable: false });
  } catch (error) {
    if (!isOutOfSpace(error)) throw error;
  }
}

export function readRoster(home: Home): Roster {
  // It is not synced, so a power cut can damage it. That also ended every agent in it.
  return tryReadJson(home.roster) ?? { server: null, machine: null, fleetGate: null, agents: [] };
}
