import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { groupBy, keepOnly } from "@/lib/util/collections";
import { inspector } from "./inspector";
import { lockLimitFor, type Marks, ownerInLockLimit } from "./marks";
import { keyOf, type ProcessId, type ProcessInfo } from "./types";

// Marks change only on exec, so they are read once per process and program name.
const marksCache = new Map<string, Marks>();
const cacheKey = (info: ProcessInfo): string => `${keyOf(info)} ${info.name}`;

function readMarks(all: ProcessInfo[]): Map<number, Marks> {
  const keys = all.map(cacheKey);
  keepOnly(marksCache, keys);
  const unread = all.filter((_, index) => !marksCache.has(keys[index] ?? ""));
  const marks = inspector().marks(unread.map(({ pid }) => pid));
  all.forEach(({ pid }, index) => {
    const key = keys[index] ?? "";
    const found = marksCache.get(key) ?? marks.get(pid);
    if (!found) return;
    marksCache.set(key, found);
    marks.set(pid, found);
  });
  return marks;
}

/** Every process on the machine at one moment. */
export class ProcessTable {
  private readonly byPid: Map<number, ProcessInfo>;
  private readonly byParent: Map<number, ProcessInfo[]>;
  private readonly bySession: Map<number, ProcessInfo[]>;
  private readonly byGroup: Map<number, ProcessInfo[]>;
  private marks: Map<number, Marks> | undefined;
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
    this.marks ??= readMarks(this.all);
    return this.marks.get(info.pid);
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
    this.byMark ??= new Map([
      ...groupBy(this.all, (info) => this.marksOf(info)?.job),
      ...groupBy(this.all, (info) => this.marksOf(info)?.marker.split("/")[0]),
      ...groupBy(this.all, (info) => ownerInLockLimit(this.marksOf(info)?.lockLimit ?? "")),
    ]);
    return this.byMark;
  }
}

/** How long after a full scan the others may build on it. Pids do not come round again so soon. */
const FULL_SCAN_LASTS_MS = 1000;

interface Scan {
  table: Promise<ProcessTable>;
  /** The known processes that it reads again. Null for all. */
  pids: Set<number> | null;
}

let next: Scan | null = null;
let last: { table: ProcessTable; fullAt: number } | null = null;

function readTable(pids: Scan["pids"]): ProcessTable {
  const base = pids && last && performance.now() - last.fullAt < FULL_SCAN_LASTS_MS ? last : null;
  const fullAt = base?.fullAt ?? performance.now();
  // A set's iterator also visits what is added meanwhile.
  for (const pid of pids ?? []) for (const child of base?.table.childrenOf(pid) ?? []) pids?.add(child.pid);
  const all = inspector().list((pid) => (!base || pids?.has(pid) ? null : base.table.at(pid)));
  last = { table: new ProcessTable(all), fullAt };
  return last.table;
}

/**
 * A table read after this call. Callers in one tick of the event loop share a single scan. With `only`, it lists every
 * process all the same, but may read just those, their descendants and the new ones: the rest are as they were up to a
 * second ago.
 */
export function scanProcesses(only?: ProcessId[]): Promise<ProcessTable> {
  next ??= {
    pids: new Set(),
    table: yieldToEventLoop().then(() => {
      const pids = next?.pids ?? null;
      next = null;
      return readTable(pids);
    }),
  };
  if (!only) next.pids = null;
  for (const { pid } of only ?? []) next.pids?.add(pid);
  return next.table;
}
