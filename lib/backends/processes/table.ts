import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { groupBy, keepOnly } from "@/lib/util/collections";
import { inspector } from "./inspector";
import { lockLimitFor, type Marks, ownerInLockLimit } from "./marks";
import { keyOf, type ProcessId, type ProcessInfo } from "./types";

// Marks change only on exec, so they are read once per process and program name.
const marksCache = new Map<string, Marks>();
const cacheKey = (info: ProcessInfo): string => `${keyOf(info)} ${info.name}`;

function readMarks(all: ProcessInfo[]): void {
  keepOnly(marksCache, all.map(cacheKey));
  const unread = all.filter((info) => !marksCache.has(cacheKey(info)));
  const marks = inspector().marks(unread.map(({ pid }) => pid));
  for (const info of unread) {
    const found = marks.get(info.pid);
    if (found) marksCache.set(cacheKey(info), found);
  }
}

/** Every process on the machine at one moment. */
export class ProcessTable {
  private readonly byPid: Map<number, ProcessInfo>;
  private readonly byParent: Map<number, ProcessInfo[]>;
  private readonly bySession: Map<number, ProcessInfo[]>;
  private readonly byGroup: Map<number, ProcessInfo[]>;
  private byMark: Map<string | undefined, ProcessInfo[]> | undefined;

  constructor(readonly all: ProcessInfo[]) {
    this.byPid = new Map(all.map((info) => [info.pid, info]));
    this.byParent = groupBy(all, (info) => info.parentPid);
    this.bySession = groupBy(all, (info) => info.sessionId);
    this.byGroup = groupBy(all, (info) => info.groupId);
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

  descendantsOf(root: ProcessInfo): ProcessInfo[] {
    const found = new Set(this.childrenOf(root.pid));
    for (const { pid } of found) for (const child of this.childrenOf(pid)) found.add(child);
    return [...found];
  }

  inSession(sessionId: number): ProcessInfo[] {
    return this.bySession.get(sessionId) ?? [];
  }

  inGroup(groupId: number): ProcessInfo[] {
    return this.byGroup.get(groupId) ?? [];
  }

  marksOf(info: ProcessInfo): Marks | undefined {
    this.markIndex();
    return marksCache.get(cacheKey(info));
  }

  /** The processes that inherited either of the agent's marks. */
  markedFor(agentId: string): ProcessInfo[] {
    const marks = [agentId, ownerInLockLimit(lockLimitFor(agentId))];
    return marks.flatMap((mark) => this.markIndex().get(mark) ?? []);
  }

  /** The processes that a background session's tools started. */
  startedByJob(job: string): ProcessInfo[] {
    return this.markIndex().get(job) ?? [];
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

  private markIndex(): Map<string | undefined, ProcessInfo[]> {
    if (this.byMark) return this.byMark;
    readMarks(this.all);
    const marksOf = (info: ProcessInfo): Marks | undefined => marksCache.get(cacheKey(info));
    this.byMark = new Map([
      ...groupBy(this.all, (info) => marksOf(info)?.job),
      ...groupBy(this.all, (info) => marksOf(info)?.marker.split("/")[0]),
      ...groupBy(this.all, (info) => ownerInLockLimit(marksOf(info)?.lockLimit ?? "")),
    ]);
    return this.byMark;
  }
}

let nextScan: Promise<ProcessTable> | null = null;

/** A table read after this call. Callers in one tick of the event loop share a single scan. */
export function scanProcesses(): Promise<ProcessTable> {
  nextScan ??= yieldToEventLoop().then(() => {
    nextScan = null;
    return new ProcessTable(inspector().list());
  });
  return nextScan;
}
