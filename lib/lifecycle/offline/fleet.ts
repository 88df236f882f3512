// The fleet as it can be known without the server: its last copy, the journal since, and a look at the processes.
import fs from "node:fs";
import type { Backends } from "@/lib/backends/drivers/backends";
import type { Driver, Observation } from "@/lib/backends/drivers/contract";
import { createBackends } from "@/lib/backends/drivers/create";
import { Harnesses } from "@/lib/backends/harnesses/registry";
import { lineageOf } from "@/lib/backends/processes/inspector";
import { MARKER_VARIABLE } from "@/lib/backends/processes/marks";
import { protectServer } from "@/lib/backends/processes/signal";
import { type Config, loadConfig } from "@/lib/config/config";
import type { Home } from "@/lib/config/home";
import { isLive } from "@/lib/model/phases";
import { readJournal } from "@/lib/store/journal";
import { type Roster, type RosterAgent, readRoster } from "@/lib/store/roster";
import { readRunRecords, runInRecord } from "@/lib/store/run-records";
import { groupBy, keyBy } from "@/lib/util/collections";
import { CurfewError } from "@/lib/util/errors";
import { bestEffort } from "@/lib/util/wait";

export interface OfflineAgent extends RosterAgent {
  /** Null for one that is not on this machine. */
  driver: Driver | null;
  seen: Observation | undefined;
  /** Pause all has paused it, and nobody else. */
  isUnderFleetPause: boolean;
}

export interface OfflineFleet {
  home: Home;
  config: Config;
  backends: Backends;
  harnesses: Harnesses;
  isPaused: boolean;
  agents: OfflineAgent[];
}

/** A backend that hangs must not hold up the others. */
const LOOK_MS = 5000;

function requireOwner({ root }: Home): void {
  const owner = fs.statSync(root, { throwIfNoEntry: false })?.uid;
  if (owner === undefined)
    throw new CurfewError(
      "NOT_FOUND",
      `No Curfew server has run on ${root}.`,
      "Set CURFEW_HOME to the server's home.",
    );
  if (owner !== process.getuid?.())
    throw new CurfewError(
      "PERMISSION_DENIED",
      `Only the owner of ${root} may use --offline.`,
      "Run it as that user.",
    );
}

/** Version 0.1.0 kept no roster. Its agents must not pass for an empty fleet. */
function requireRoster({ root, roster, runRecords, launches }: Home): void {
  if (fs.existsSync(launches) && !fs.existsSync(roster) && !fs.existsSync(runRecords))
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `Only an earlier version has run on ${root}, and it kept no list of agents for --offline.`,
      "Leave out --offline, or first start this version with `curfew serve`.",
    );
}

/** A run's own record is written at its launch, so it may be newer than the roster. */
function withLatestRuns(home: Home, { agents }: Roster): { agents: RosterAgent[]; unlisted: Set<string> } {
  const byId = keyBy(agents, ({ id }) => id);
  const listed = new Set(byId.keys());
  for (const record of readRunRecords(home).sort((a, b) => a.startedAt - b.startedAt)) {
    const known = byId.get(record.id);
    if (
      known &&
      (known.startedAt > record.startedAt || (known.runId === record.runId && known.phase !== "starting"))
    )
      continue;
    byId.set(record.id, {
      gate: null,
      wakeObstacle: null,
      ...known,
      ...record,
      phase: "running",
      frozen: false,
    });
  }
  return { agents: [...byId.values()], unlisted: new Set([...byId.keys()].filter((id) => !listed.has(id))) };
}

function replayJournal(fleet: OfflineFleet): void {
  const byRun = keyBy(fleet.agents, ({ runId }) => runId);
  for (const { verb, targets, progress, refusedAgentId } of readJournal(fleet.home).entries) {
    if (refusedAgentId) continue;
    if (verb !== "force-kill") fleet.isPaused = verb === "pause";
    for (const { runId, id } of targets) {
      const [agent, done] = [byRun.get(runId), progress.get(id)];
      if (!agent) continue;
      if (verb === "pause" && !agent.gate) agent.isUnderFleetPause = true;
      if (done?.status !== "succeeded" || done.by === "gate") continue;
      const phase = verb === "force-kill" ? "terminated" : verb === "pause" ? "paused" : "running";
      Object.assign(agent, { phase, frozen: done.by === "freeze" });
      if (verb !== "pause") Object.assign(agent, { gate: null, isUnderFleetPause: false });
    }
  }
}

/** Every run is looked at before any is touched, so that each driver knows which processes are the others'. */
async function lookAt(agents: OfflineAgent[]): Promise<void> {
  const withRuns = agents.filter(({ driver, handle }) => driver && handle);
  await Promise.all(
    [...groupBy(withRuns, ({ driver }) => driver)].map(async ([driver, some]) => {
      const seen = driver && (await bestEffort(driver.observe(some.map(runInRecord)), LOOK_MS));
      for (const agent of some) agent.seen = seen?.get(agent.runId);
    }),
  );
}

export async function openOfflineFleet(home: Home, packageRoot: string): Promise<OfflineFleet> {
  requireOwner(home);
  requireRoster(home);
  const config = loadConfig(home);
  const roster = readRoster(home);
  if (roster.server) protectServer(roster.server);
  const harnesses = new Harnesses(config.harnesses);
  const clis = harnesses.knownClis();
  const options = { homeRoot: home.root, packageRoot, ...clis, discoverWithin: config.adopt.within };
  const backends = createBackends(options, config.backends);
  const { agents: known, unlisted } = withLatestRuns(home, roster);
  const agents = known.map((agent): OfflineAgent => {
    const driver = backends.get(agent.backend);
    const isHere =
      driver?.isOnThisMachine && (!roster.machine || (agent.machine ?? roster.machine) === roster.machine);
    const isUnderFleetPause = agent.gate !== null && agent.gate.batchId === roster.fleetGate?.batchId;
    return { ...agent, driver: isHere ? driver : null, seen: undefined, isUnderFleetPause };
  });
  await lookAt(agents);
  // The record of a run that has ended is deleted only later.
  const present = agents.filter(({ id, seen }) => !unlisted.has(id) || seen?.state === "alive");
  const fleet = { home, config, backends, harnesses, isPaused: roster.fleetGate !== null, agents: present };
  replayJournal(fleet);
  return fleet;
}

/** It may have processes: it was live, and no look has shown otherwise. */
export function mayRun(agent: OfflineAgent): boolean {
  return agent.seen?.state === "alive" || (isLive(agent) && agent.seen?.state !== "gone");
}

/** The agent that this command runs in, by its variables or by the proofs that a kill uses. */
export async function enclosingAgent({ agents }: OfflineFleet): Promise<OfflineAgent | undefined> {
  const named = [process.env.CURFEW_AGENT_ID, process.env[MARKER_VARIABLE]?.split("/")[0]];
  const lineage = new Set(lineageOf(process.pid).map(({ pid }) => pid));
  const encloses = await Promise.all(
    agents.map(async (agent) => {
      if (named.includes(agent.id)) return true;
      if (!agent.driver?.isLocal || !agent.handle) return false;
      // This command and its ancestors are always spared, so they are listed there if they are the agent's.
      const inspection = await bestEffort(agent.driver.inspect(runInRecord(agent)), LOOK_MS);
      return inspection?.spared.some(({ pid }) => lineage.has(pid));
    }),
  );
  return agents.find((_, index) => encloses[index]);
}
