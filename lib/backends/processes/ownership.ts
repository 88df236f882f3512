import type { Cgroup } from "./cgroup";
import { type Claim, hostShellOf } from "./claim";
import { isCurfewItself, isProtected } from "./signal";
import type { ProcessTable } from "./table";
import { keyOf, type ProcessId, type ProcessInfo } from "./types";

/** Where one agent's ownership stops. */
export interface Boundaries {
  /** By process key: the agent whose topmost process that is. */
  roots: Map<string, string>;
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

interface Evidence {
  agentId: string;
  claim: Claim | null;
  /** Processes that are certainly the agent's, along with their descendants. */
  anchors: ProcessId[];
  /** The agent's hosts, including any of its processes that has since become a host. */
  ownHosts: ProcessId[];
  remembered: ProcessId[];
  /** By process key: why a process that the agent started is shared with others. */
  shared: Map<string, string>;
  cgroup: Cgroup | null;
  boundaries: Boundaries;
  isKnownAgent(agentId: string): boolean;
  isSharedService(info: ProcessInfo): boolean;
}

function whySpared(info: ProcessInfo, evidence: Evidence): string | null {
  const { agentId, boundaries, shared, isSharedService } = evidence;
  if (isProtected(info)) return "It is Curfew itself, or Curfew runs under it.";
  if (boundaries.hosts.has(keyOf(info))) return "It is a tmux server that holds other sessions.";
  const owner = boundaries.roots.get(keyOf(info));
  if (owner && owner !== agentId) return "It is another agent.";
  // A server's spare process keeps its title when it becomes a session.
  if (isSharedService(info) && !(owner && evidence.claim?.job))
    return "It is a background server that other agents may use. Its sessions go on.";
  return shared.get(keyOf(info)) ?? null;
}

/** Walks up from a process to the first ancestor whose owner is known. Null if there is none, as for an orphan. */
function sideOf(table: ProcessTable, info: ProcessInfo, evidence: Evidence): "own" | "beyond" | null {
  const { agentId, boundaries, ownHosts, shared, isSharedService } = evidence;
  for (const ancestor of table.lineage(info)) {
    const key = keyOf(ancestor);
    const owner = boundaries.roots.get(key);
    if (owner) return owner === agentId ? "own" : "beyond";
    if (ownHosts.some((host) => keyOf(host) === key)) return "beyond";
    if (ancestor === info) continue;
    if (boundaries.hosts.has(key) || shared.has(key) || isCurfewItself(ancestor) || isSharedService(ancestor))
      return "beyond";
  }
  return null;
}

/**
 * Whatever a shared server starts inherits the marks and cgroup of the agent that started the server. So an orphan is
 * in doubt if one mark points elsewhere, or if its only mark could have come from such a server.
 */
function whyInDoubt(
  table: ProcessTable,
  orphan: ProcessInfo,
  servers: ProcessInfo[],
  isContained: boolean,
  { agentId, claim, isKnownAgent, isSharedService }: Evidence,
): string | null {
  const { marker = "", terminalServer = "", job = "" } = table.marksOf(orphan) ?? {};
  const terminal = servers.find(({ pid }) => String(pid) === terminalServer && pid !== claim?.host?.pid);
  if (terminal) return `It came from a terminal of ${terminal.name} (${terminal.pid}), which others use.`;
  const daemon = job && job !== claim?.job && servers.find(isSharedService);
  if (daemon) return `It came from a background session of ${daemon.name} (${daemon.pid}), which goes on.`;
  const [owner] = marker.split("/");
  if (claim?.adopted || owner === agentId) return null;
  if (owner) return isContained && !isKnownAgent(owner) ? null : "It carries another agent's mark too.";
  const [server] = servers;
  return server ? `Nothing tells it from what ${server.name} (${server.pid}) started for others.` : null;
}

/** The output recorder's children are helpers too; the wrapper's are the agent. */
function helpersIn(table: ProcessTable, claim: Claim | null): ProcessInfo[] {
  return (claim?.helpers ?? []).flatMap((id) => {
    const helper = table.find(id);
    if (!helper) return [];
    return helper.pid === claim?.leader.pid ? [helper] : [helper, ...table.childrenOf(helper.pid)];
  });
}

/** Expands the seeds to their descendants, and to the sessions and process groups that they lead. */
function expandOwned(
  table: ProcessTable,
  seeds: ProcessInfo[],
  evidence: Evidence,
): [Set<ProcessInfo>, Spared[]] {
  const { claim, ownHosts } = evidence;
  const wrapperSession = claim && ownHosts.length === 0 && !hostShellOf(claim) ? claim.leader.pid : null;
  const reached = new Set(seeds);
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
    // A group or session id is not reused while it has a member, so owning one member proves the rest.
    const peers = info.groupId === info.pid ? [...table.inGroup(info.pid)] : [];
    if ((info.sessionId === info.pid || info.sessionId === wrapperSession) && !sessions.has(info.sessionId)) {
      sessions.add(info.sessionId);
      peers.push(...table.inSession(info.sessionId));
    }
    for (const peer of peers)
      if (!reached.has(peer) && sideOf(table, peer, evidence) !== "beyond") reached.add(peer);
  }
  return [owned, spared];
}

/**
 * The processes proven to be an agent's: by its cgroup, descent, terminal session, process group or inherited
 * marks, or because they were seen to be so earlier. A name or a command line proves nothing.
 */
export function findOwned(table: ProcessTable, evidence: Evidence): Owned {
  const { agentId, claim, remembered, cgroup } = evidence;
  const contained = (cgroup?.pids() ?? []).flatMap((pid) => table.at(pid) ?? []);
  const alive = (ids: ProcessId[]): ProcessInfo[] => ids.flatMap((id) => table.find(id) ?? []);
  const anchors = alive(evidence.anchors);
  const marked = [...table.markedFor(agentId), ...(claim?.job ? table.startedByJob(claim.job) : [])];
  const strays = [...new Set([...contained, ...alive(remembered), ...marked])].filter(
    (info) => sideOf(table, info, evidence) !== "beyond",
  );
  let [owned, spared] = expandOwned(table, [...anchors, ...strays], evidence);

  const servers = spared.map(({ process }) => process);
  const [certain] = strays.some((info) => !anchors.includes(info))
    ? expandOwned(table, anchors, evidence)
    : [owned];
  const doubted = strays.flatMap((process): Spared[] => {
    const isOpen = owned.has(process) && !certain.has(process);
    const reason = isOpen && whyInDoubt(table, process, servers, contained.includes(process), evidence);
    return reason ? [{ process, reason }] : [];
  });
  if (doubted.length > 0) {
    const undoubted = strays.filter((info) => !doubted.some(({ process }) => process === info));
    [owned, spared] = expandOwned(table, [...anchors, ...undoubted], evidence);
    spared.push(...doubted.filter(({ process }) => !owned.has(process)));
  }

  const helpers = helpersIn(table, claim);
  const frozen = new Set(cgroup?.state()?.frozen ? contained : []);
  const members = [...owned]
    .filter((info) => !helpers.includes(info))
    .map((info): ProcessInfo => (frozen.has(info) ? { ...info, state: "stopped" } : info));
  return { members, helpers, spared, cgroup, guests: contained.filter((info) => !owned.has(info)) };
}
