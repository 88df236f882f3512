import { isOutOfSpace, readIfPresent, writePrivateFile } from "@/lib/util/files";
import { sha256 } from "@/lib/util/ids";
import { Cgroup } from "./cgroup";
import { type Boundaries, type Claim, findOwned, type Owned } from "./ownership";
import type { ProcessTable } from "./table";
import { idOf, keyOf, type ProcessId, type ProcessInfo } from "./types";

/** What is kept of an agent for as long as any of its processes lives, even after its run is released. */
interface Memory {
  processes: ProcessId[];
  cgroup: string | null;
}

function readMemories(file: string): Map<string, Memory> {
  try {
    return new Map(JSON.parse(readIfPresent(file) ?? "[]"));
  } catch {
    // The file is not synced, so a power cut can damage it. That also ended every process in it.
    return new Map();
  }
}

/**
 * Knows the claims of all local agents, so that one agent's sweep stops at another's, and remembers
 * each agent's processes, so that one which is later re-parented is still known.
 */
export class Tracker {
  private readonly claims = new Map<string, Claim>();
  private readonly memories: Map<string, Memory>;
  private readonly hosts: ProcessId[] = [];
  private boundaries: Boundaries | null = null;
  private saved = "";

  constructor(
    private readonly file: string,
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
    if (!known || keyOf(known.leader) !== keyOf(claim.leader)) this.boundaries = null;
    this.claims.set(agentId, claim);
  }

  /** The run is over. Its cgroup goes too, unless something is left in it. */
  unregister(agentId: string): void {
    const folder = this.claims.get(agentId)?.cgroup ?? this.memories.get(agentId)?.cgroup;
    if (folder) new Cgroup(folder).remove();
    if (this.claims.delete(agentId)) this.boundaries = null;
  }

  /** Gives up these processes, and keeps the rest as the agent's leftovers. */
  disown(agentId: string, claim: Claim, released: ProcessInfo[]): void {
    const pids = new Set(released.map(({ pid }) => pid));
    const cgroup = claim.cgroup ? new Cgroup(claim.cgroup) : null;
    for (const pid of cgroup?.pids() ?? []) if (pids.has(pid)) cgroup?.evict(pid);
    const memory = this.memories.get(agentId);
    if (memory) memory.processes = memory.processes.filter(({ pid }) => !pids.has(pid));
    this.unregister(agentId);
  }

  /** Marks a tmux server as one that no agent's sweep may enter. */
  addHost(server: ProcessId): void {
    this.hosts.push(server);
    this.boundaries = null;
  }

  owned(table: ProcessTable, agentId: string, claim: Claim | null): Owned {
    if (claim) this.register(agentId, claim);
    this.boundaries ??= {
      leaders: new Map([...this.claims].map(([id, { leader }]) => [keyOf(leader), id])),
      hosts: new Set(
        [...this.hosts, ...[...this.claims.values()].flatMap(({ host }) => host ?? [])].map(keyOf),
      ),
    };
    const memory = this.memories.get(agentId);
    const folder = claim?.cgroup ?? memory?.cgroup ?? null;
    const owned = findOwned(table, {
      agentId,
      claim,
      remembered: memory?.processes ?? [],
      cgroup: folder ? new Cgroup(folder) : null,
      boundaries: this.boundaries,
      isSharedService: this.isSharedService,
    });
    this.memories.set(agentId, { processes: owned.members.map(idOf), cgroup: folder });
    return owned;
  }

  /** Writes what is remembered, without the agents that have nothing left. */
  save(table: ProcessTable): void {
    for (const [agentId, { processes, cgroup }] of this.memories) {
      const isOver = !this.claims.has(agentId) && !processes.some((id) => table.find(id));
      if (isOver && (!cgroup || new Cgroup(cgroup).remove())) this.memories.delete(agentId);
    }
    const text = JSON.stringify([...this.memories]);
    try {
      if (text !== this.saved) writePrivateFile(this.file, text, { durable: false });
      this.saved = text;
    } catch (error) {
      // The file matters only after a restart, and a full disk must not blind this server.
      if (!isOutOfSpace(error)) throw error;
    }
  }
}
