import { readIfPresent, writePrivateFile } from "@/lib/util/files";
import { type Boundaries, type Claim, findOwned, type Owned } from "./ownership";
import type { ProcessTable } from "./table";
import { idOf, keyOf, type ProcessId } from "./types";

function readRemembered(file: string): Map<string, ProcessId[]> {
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
  private readonly remembered: Map<string, ProcessId[]>;
  private boundaries: Boundaries | null = null;
  private saved = "";

  constructor(private readonly file: string) {
    this.remembered = readRemembered(file);
  }

  register(agentId: string, claim: Claim): void {
    const known = this.claims.get(agentId);
    if (!known || keyOf(known.leader) !== keyOf(claim.leader)) this.boundaries = null;
    this.claims.set(agentId, claim);
  }

  unregister(agentId: string): void {
    if (this.claims.delete(agentId)) this.boundaries = null;
  }

  /** Drops an agent's hold on processes that go on without it, such as the shell of its pane. */
  forget(agentId: string, isReleased: (id: ProcessId) => boolean): void {
    const kept = (this.remembered.get(agentId) ?? []).filter((id) => !isReleased(id));
    this.remembered.set(agentId, kept);
  }

  owned(table: ProcessTable, agentId: string, claim: Claim | null): Owned {
    if (claim) this.register(agentId, claim);
    this.boundaries ??= {
      leaders: new Map([...this.claims].map(([id, { leader }]) => [keyOf(leader), id])),
      hosts: new Set([...this.claims.values()].flatMap(({ host }) => (host ? [keyOf(host)] : []))),
    };
    const remembered = this.remembered.get(agentId) ?? [];
    const owned = findOwned(table, { agentId, claim, remembered, boundaries: this.boundaries });
    this.remembered.set(agentId, owned.members.map(idOf));
    return owned;
  }

  /** Writes what is remembered, without the agents that have nothing left. */
  save(table: ProcessTable): void {
    for (const [agentId, ids] of this.remembered) {
      if (!ids.some((id) => table.find(id))) this.remembered.delete(agentId);
    }
    const text = JSON.stringify([...this.remembered]);
    if (text !== this.saved) writePrivateFile(this.file, text, { durable: false });
    this.saved = text;
  }
}
