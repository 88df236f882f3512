import { setImmediate as nextTurn } from "node:timers/promises";
import { groupBy, keepOnly } from "@/lib/util/collections";
import { inspector } from "./inspector";
import { keyOf, type ProcessId, type ProcessInfo } from "./types";

/** Set to `AGENT_ID/RUN_ID` for a spawned agent, and inherited by what it starts. */
export const MARKER_VARIABLE = "CURFEW_OWNER";

// An environment changes only on exec, so it is read once per process and program name.
const markerCache = new Map<string, string>();
const cacheKey = (info: ProcessInfo): string => `${keyOf(info)} ${info.name}`;

function markerOf(info: ProcessInfo): string {
  const cached = markerCache.get(cacheKey(info));
  if (cached !== undefined) return cached;
  const environment = inspector.environment(info.pid);
  const marker = environment?.[MARKER_VARIABLE] ?? "";
  // It reads as empty in the middle of an exec, so that answer is not kept.
  if (environment) markerCache.set(cacheKey(info), marker);
  return marker;
}

/** Every process on the machine at one moment. */
export class ProcessTable {
  private readonly byPid: Map<number, ProcessInfo>;
  private readonly byParent: Map<number, ProcessInfo[]>;
  private readonly bySession: Map<number, ProcessInfo[]>;
  private byAgent: Map<string | undefined, ProcessInfo[]> | undefined;

  constructor(private readonly all: ProcessInfo[]) {
    this.byPid = new Map(all.map((info) => [info.pid, info]));
    this.byParent = groupBy(all, (info) => info.parentPid);
    this.bySession = groupBy(all, (info) => info.sessionId);
  }

  at(pid: number): ProcessInfo | null {
    return this.byPid.get(pid) ?? null;
  }

  find(id: ProcessId): ProcessInfo | null {
    const found = this.at(id.pid);
    return found?.start === id.start ? found : null;
  }

  childrenOf(pid: number): ProcessInfo[] {
    return this.byParent.get(pid) ?? [];
  }

  inSession(sessionId: number): ProcessInfo[] {
    return this.bySession.get(sessionId) ?? [];
  }

  markedFor(agentId: string): ProcessInfo[] {
    if (!this.byAgent) {
      keepOnly(markerCache, this.all.map(cacheKey));
      this.byAgent = groupBy(this.all, (info) => markerOf(info).split("/")[0]);
    }
    return this.byAgent.get(agentId) ?? [];
  }

  /** The process, then its parent, and so on up. */
  lineage(info: ProcessInfo): ProcessInfo[] {
    const line = new Set([info]);
    for (const member of line) {
      const parent = this.at(member.parentPid);
      if (parent) line.add(parent);
    }
    return [...line];
  }
}

let nextScan: Promise<ProcessTable> | null = null;

/** A table read after this call. Callers in one turn of the event loop share a single scan. */
export function scanProcesses(): Promise<ProcessTable> {
  nextScan ??= nextTurn().then(() => {
    nextScan = null;
    return new ProcessTable(inspector.list());
  });
  return nextScan;
}
