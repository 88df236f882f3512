import type { Cgroup } from "./cgroup";
import { isProtected } from "./signal";
import type { ProcessTable } from "./table";
import { keyOf, type ProcessId, type ProcessInfo } from "./types";

/** What a driver knows of a run's processes. Everything else is derived from these. */
export interface Claim {
  /** The agent's own program. */
  main: ProcessId | null;
  /** Leads the run's session: Curfew's wrapper, or the process of an adopted pane. */
  leader: ProcessId;
  /** Curfew's wrapper and output recorder. They end by themselves after the agent. */
  helpers: ProcessId[];
  /** An adopted pane's interactive shell, which ignores SIGTERM and ends on SIGHUP. */
  shell: ProcessId | null;
  /** The tmux server that the run lives in. */
  host: ProcessId | null;
  /** The folder of the cgroup that holds it. */
  cgroup: string | null;
  /** Curfew did not start it. */
  adopted: boolean;
  /** Where its run's folder is. A replica that takes over on the same machine has a home of its own. */
  runs?: string;
}

/** Where one agent's ownership stops. */
export interface Boundaries {
  /** By process key: the agent whose run that process leads. */
  leaders: Map<string, string>;
  /** Keys of the tmux servers that hold agents. */
  hosts: Set<string>;
}

export interface Spared {
  process: ProcessInfo;
  reason: string;
}

export interface Owned {
  /** Those in a frozen cgroup count as stopped. */
  members: ProcessInfo[];
  helpers: ProcessInfo[];
  spared: Spared[];
  cgroup: Cgroup | null;
  /** Processes that are in the cgroup and are not the agent's. */
  guests: ProcessInfo[];
}

export interface Evidence {
  agentId: string;
  claim: Claim | null;
  remembered: ProcessId[];
  cgroup: Cgroup | null;
  boundaries: Boundaries;
  isSharedService(info: ProcessInfo): boolean;
}

function whySpared(info: ProcessInfo, { agentId, boundaries, isSharedService }: Evidence): string | null {
  if (isProtected(info)) return "It is Curfew itself, or Curfew runs under it.";
  if (boundaries.hosts.has(keyOf(info))) return "It is a tmux server that holds other sessions.";
  if ((boundaries.leaders.get(keyOf(info)) ?? agentId) !== agentId) return "It is another agent.";
  return isSharedService(info) ? "It is a background server that other agents may use." : null;
}

/** Walks up from a process: is the first boundary on the way another agent, a host, or Curfew? */
function liesBeyondBoundary(table: ProcessTable, info: ProcessInfo, evidence: Evidence): boolean {
  const { agentId, boundaries, isSharedService } = evidence;
  for (const ancestor of table.lineage(info)) {
    const leads = boundaries.leaders.get(keyOf(ancestor));
    if (leads) return leads !== agentId;
    if (ancestor === info) continue;
    if (boundaries.hosts.has(keyOf(ancestor)) || ancestor.pid === process.pid || isSharedService(ancestor))
      return true;
  }
  return false;
}

/** The output recorder's children are helpers too; the wrapper's are the agent. */
function helpersIn(table: ProcessTable, claim: Claim | null): ProcessInfo[] {
  return (claim?.helpers ?? []).flatMap((id) => {
    const helper = table.find(id);
    if (!helper) return [];
    return helper.pid === claim?.leader.pid ? [helper] : [helper, ...table.childrenOf(helper.pid)];
  });
}

/**
 * The processes proven to be an agent's: by its cgroup, descent, terminal session or inherited marks, or
 * because they were seen to be so earlier. A name or a command line proves nothing.
 */
export function findOwned(table: ProcessTable, evidence: Evidence): Owned {
  const { agentId, claim, remembered, cgroup } = evidence;
  const contained = (cgroup?.pids() ?? []).flatMap((pid) => table.at(pid) ?? []);
  const alive = (ids: (ProcessId | null)[]): ProcessInfo[] =>
    ids.flatMap((id) => (id && table.find(id)) ?? []);
  const anchors = alive(claim ? [claim.leader, claim.main, ...claim.helpers] : []);
  const strays = [...contained, ...alive(remembered), ...table.markedFor(agentId)].filter(
    (info) => !liesBeyondBoundary(table, info, evidence),
  );

  const reached = new Set([...anchors, ...strays]);
  const sessions = new Set<number>();
  const owned = new Set<ProcessInfo>();
  const spared: Spared[] = [];
  for (const info of reached) {
    const reason = whySpared(info, evidence);
    if (reason) {
      spared.push({ process: info, reason });
      continue;
    }
    owned.add(info);
    for (const child of table.childrenOf(info.pid)) reached.add(child);
    // A session's id cannot be reused while it has a member, so one proven member proves the rest.
    const sessionIsOurs = info.sessionId === info.pid || info.sessionId === claim?.leader.pid;
    if (sessionIsOurs && !sessions.has(info.sessionId)) {
      sessions.add(info.sessionId);
      for (const member of table.inSession(info.sessionId)) reached.add(member);
    }
  }

  const helpers = helpersIn(table, claim);
  const frozen = new Set(cgroup?.state()?.frozen ? contained : []);
  const members = [...owned]
    .filter((info) => !helpers.includes(info))
    .map((info): ProcessInfo => (frozen.has(info) ? { ...info, state: "stopped" } : info));
  return { members, helpers, spared, cgroup, guests: contained.filter((info) => !owned.has(info)) };
}
