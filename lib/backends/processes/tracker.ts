import { isOutOfSpace, readIfPresent, writePrivateFile } from "@/lib/util/files";
import { sha256 } from "@/lib/util/ids";
import { Cgroup } from "./cgroup";
import { type Claim, rootsOf } from "./claim";
import { advanceJobState, initialJobState, type JobState } from "./job-state";
import { type Boundaries, findOwned, type Owned, type Spared } from "./ownership";
import type { ProcessTable } from "./table";
import { idOf, type KnownClis, keyOf, type ProcessId, type ProcessInfo } from "./types";

/** What is kept of an agent for as long as any of its processes lives, even after its run is released. */
interface Memory {
  processes: ProcessId[];
  cgroup: string | null;
  /** What it started and others use, with the reason. */
  shared?: (ProcessId & { reason: string })[];
  /** The first processes of the panes that it opened. */
  opened?: ProcessId[];
  /** Its job state. The name is a key in the saved file, so it cannot change. */
  course?: JobState;
}

/** What a process scan alone does not show. */
export interface Surroundings {
  shared: Spared[];
  opened: ProcessId[];
}

/** Usually too short for a person to have ended one command and typed another. */
const RECENT_MS = 3000;

function readMemories(file: string): Map<string, Memory> {
  try {
    return new Map(JSON.parse(readIfPresent(file) ?? "[]"));
  } catch {
    // The file is not synced, so a power cut can damage it. That also ended every process in it.
    return new Map();
  }
}

const keysOf = (ids: ProcessId[]): string => ids.map(keyOf).join();

/**
 * Holds the claims of all local agents, so that killing one never reaches another's processes. It also remembers each
 * agent's processes, so that one that is later re-parented is still known.
 */
export class Tracker {
  private readonly claims = new Map<string, Claim>();
  private readonly memories: Map<string, Memory>;
  private readonly lookedAt = new Map<string, number>();
  private boundaries: Boundaries | null = null;
  private saved = "";

  constructor(
    private readonly file: string,
    private readonly clis: KnownClis,
    private readonly isSharedService: (info: ProcessInfo) => boolean,
  ) {
    this.memories = readMemories(file);
  }

  /** The agent's cgroup, made beside or below that of `pid` if it has none yet. */
  cgroupFor(agentId: string, pid: number): Cgroup | null {
    const earlier = this.memories.get(agentId)?.cgroup;
    if (earlier && new Cgroup(earlier).state()) return new Cgroup(earlier);
    return Cgroup.create(pid, `curfew-${sha256(this.file).slice(0, 8)}-`, agentId);
  }

  register(agentId: string, claim: Claim): void {
    const known = this.claims.get(agentId);
    const hasMoved = known !== undefined && keyOf(known.leader) !== keyOf(claim.leader);
    if (!known || hasMoved) this.boundaries = null;
    this.claims.set(agentId, claim);
    const memory = this.memoryOf(agentId);
    // A late look at an earlier run may have left that run's state, in which the agent is over.
    if (hasMoved) memory.course = undefined;
    memory.course = claim.adopted ? (memory.course ?? initialJobState(claim)) : undefined;
  }

  /** The run is over. Its cgroup goes too, unless something is left in it. */
  unregister(agentId: string): void {
    const folder = this.claims.get(agentId)?.cgroup ?? this.memories.get(agentId)?.cgroup;
    if (folder) new Cgroup(folder).remove();
    if (this.claims.delete(agentId)) this.boundaries = null;
    this.lookedAt.delete(agentId);
    this.memoryOf(agentId).course = undefined;
  }

  /** An adopted agent's job state, as of the last scan. */
  jobStateOf(agentId: string): JobState | undefined {
    return this.memories.get(agentId)?.course;
  }

  /** From now on a script that outlives its CLI is still the agent. */
  beginStop(agentId: string): void {
    const jobState = this.jobStateOf(agentId);
    if (jobState) jobState.isStopping = true;
  }

  /** Replaces the agent's remembered surroundings. */
  settle(agentId: string, { shared, opened }: Surroundings): void {
    const memory = this.memoryOf(agentId);
    memory.processes.push(...(memory.shared ?? []).map(idOf));
    memory.shared = shared.map(({ process, reason }) => ({ ...idOf(process), reason }));
    memory.opened = opened;
  }

  /** What still runs where an adopted agent ran is the user's from now on. */
  handBack(table: ProcessTable, agentId: string, claim: Claim): void {
    this.register(agentId, claim);
    const jobState = this.jobStateOf(agentId);
    if (jobState) jobState.isOver = true;
    this.boundaries = null;
    const { cgroup, guests } = this.owned(table, agentId, claim);
    for (const { pid } of guests) cgroup?.evict(pid);
  }

  /** Pass `supposed` to try other surroundings. The result is then not remembered. */
  owned(table: ProcessTable, agentId: string, claim: Claim | null, supposed?: Surroundings): Owned {
    if (claim) this.register(agentId, claim);
    const memory = this.memoryOf(agentId);
    if (claim && memory.course) memory.course = this.advance(table, agentId, claim, memory.course);
    memory.cgroup = claim?.cgroup ?? memory.cgroup;
    memory.shared = memory.shared?.filter((id) => table.find(id));
    memory.opened = memory.opened?.filter((id) => table.find(id));
    const shared =
      supposed?.shared.map(({ process, reason }) => ({ ...process, reason })) ?? memory.shared ?? [];
    const { anchors, ownHosts } = this.sidesOf(agentId, claim);

    const owned = findOwned(table, {
      agentId,
      claim,
      anchors: [...anchors, ...(supposed?.opened ?? memory.opened ?? [])],
      ownHosts,
      remembered: [...memory.processes, ...(memory.shared ?? []), ...shared],
      shared: new Map(shared.map((id) => [keyOf(id), id.reason])),
      cgroup: memory.cgroup ? new Cgroup(memory.cgroup) : null,
      boundaries: this.allBoundaries(),
      isKnownAgent: (id) => this.memories.has(id),
      isSharedService: this.isSharedService,
    });
    if (!supposed) memory.processes = owned.members.map(idOf);
    return owned;
  }

  /** Its topmost processes, as of the last look. */
  rootsOf(agentId: string, claim: Claim): ProcessId[] {
    const jobState = this.jobStateOf(agentId);
    return jobState?.isOver ? [] : (jobState?.roots ?? rootsOf(claim));
  }

  agentRootedAt(id: ProcessId): string | undefined {
    return this.allBoundaries().roots.get(keyOf(id));
  }

  /** Writes what is remembered, without the agents that have nothing left. */
  save(table: ProcessTable): void {
    for (const [agentId, { processes, cgroup, shared = [], course: jobState }] of this.memories) {
      // After a restart, another backend's runs have yet to be registered.
      const left = [...processes, ...shared, ...(jobState?.roots ?? [])];
      const isOver = !this.claims.has(agentId) && !left.some((id) => table.find(id));
      if (isOver && (!cgroup || new Cgroup(cgroup).remove())) this.memories.delete(agentId);
    }
    const text = JSON.stringify([...this.memories]);
    try {
      if (text !== this.saved) writePrivateFile(this.file, text, { durable: false });
      this.saved = text;
    } catch (error) {
      // The file matters only after a restart, and a full disk must not stop this server from observing.
      if (!isOutOfSpace(error)) throw error;
    }
  }

  private memoryOf(agentId: string): Memory {
    const memory = this.memories.get(agentId) ?? { processes: [], cgroup: null };
    this.memories.set(agentId, memory);
    return memory;
  }

  private advance(table: ProcessTable, agentId: string, claim: Claim, jobState: JobState): JobState {
    const isRecent = performance.now() - (this.lookedAt.get(agentId) ?? -RECENT_MS) < RECENT_MS;
    this.lookedAt.set(agentId, performance.now());
    const next = advanceJobState(table, jobState, { claim, clis: this.clis, isRecent });
    if (next.isOver !== jobState.isOver || keysOf(next.roots) !== keysOf(jobState.roots))
      this.boundaries = null;
    return next;
  }

  private sidesOf(agentId: string, claim: Claim | null): { anchors: ProcessId[]; ownHosts: ProcessId[] } {
    if (!claim) return { anchors: [], ownHosts: [] };
    const { leader, main, shell, helpers, adopted } = claim;
    if (!adopted) return { anchors: [leader, ...(main ? [main] : []), ...helpers], ownHosts: [] };
    const anchors = this.rootsOf(agentId, claim);
    const around = [leader, ...(shell ? [shell] : []), ...(this.jobStateOf(agentId)?.roots ?? [])];
    return { anchors, ownHosts: around.filter((id) => !anchors.some((root) => keyOf(root) === keyOf(id))) };
  }

  private allBoundaries(): Boundaries {
    const claims = this.boundaries ? [] : [...this.claims];
    this.boundaries ??= {
      roots: new Map(
        claims.flatMap(([id, claim]) => this.rootsOf(id, claim).map((root) => [keyOf(root), id])),
      ),
      hosts: new Set(claims.flatMap(([, { host }]) => (host ? keyOf(host) : []))),
    };
    return this.boundaries;
  }
}
