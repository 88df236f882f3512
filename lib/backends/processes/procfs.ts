import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { errnoOf } from "@/lib/util/errors";
import { JOB_VARIABLE, MARKER_VARIABLE, type Marks, marksFrom } from "./marks";
import { type Holders, portsListenedOn, socketsHeld } from "./proc-sockets";
import { lastInputAt } from "./terminal-input";
import type { Inspector, ProcessInfo, TerminalUse } from "./types";

const MS_PER_TICK = 10;
const MARKING_ENTRY = new RegExp(
  `(?:^|\\0)(${MARKER_VARIABLE}|${JOB_VARIABLE}|TMUX|STY|PATH)=([^\\0]*)`,
  "g",
);
const STATES: Record<string, ProcessInfo["state"]> = {
  R: "running",
  T: "stopped",
  t: "stopped",
  D: "uninterruptible",
};

// Reading synchronously into one buffer is about seven times faster than asynchronous reads.
const statBuffer = Buffer.alloc(2048);
let machine: { bootId: string; pageSize: number } | undefined;

/** Null for a process that ended or that we may not read. Other errors are thrown, so as not to look like a death. */
function unlessGone<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(errnoOf(error) ?? "")) return null;
    throw error;
  }
}

function readStat(pid: number): string {
  const descriptor = fs.openSync(`/proc/${pid}/stat`, "r");
  try {
    return statBuffer.toString("utf8", 0, fs.readSync(descriptor, statBuffer));
  } finally {
    fs.closeSync(descriptor);
  }
}

function read(pid: number): ProcessInfo | null {
  machine ??= {
    bootId: fs.readFileSync("/proc/sys/kernel/random/boot_id", "utf8").slice(0, 8),
    pageSize: Number(
      execFileSync("getconf", ["PAGESIZE"], {
        encoding: "utf8",
        env: { ...process.env, PATH: "/usr/bin:/bin" },
      }),
    ),
  };
  const stat = unlessGone(() => readStat(pid));
  if (!stat) return null;
  // The name may hold spaces and brackets of its own.
  const nameEnd = stat.lastIndexOf(")");
  const [state = "", ...rest] = stat.slice(nameEnd + 2).split(" ");
  /** By its number in proc(5). */
  const field = (number: number): number => Number(rest[number - 4]);
  // A process whose first thread has ended looks like a zombie while its other threads run on.
  if (state === "X" || (state === "Z" && field(20) <= 1)) return null;
  return {
    pid,
    // Start times count from boot, so they repeat after a reboot.
    start: `${machine.bootId}:${field(22)}`,
    name: stat.slice(stat.indexOf("(") + 1, nameEnd),
    parentPid: field(4),
    groupId: field(5),
    sessionId: field(6),
    foregroundGroupId: field(8),
    state: STATES[state] ?? "sleeping",
    // Includes reaped children, because a build's compilers come and go between two scans.
    cpuMs: (field(14) + field(15) + field(16) + field(17)) * MS_PER_TICK,
    memoryBytes: field(24) * machine.pageSize,
  };
}

/** No agent has one, and a large machine has hundreds. In a pid namespace, pid 2 is some other process. */
function kernelThreads(): Set<string> {
  const parent = read(2);
  const isKernels = parent?.name === "kthreadd" && parent.parentPid === 0 && parent.memoryBytes === 0;
  const children = isKernels ? unlessGone(() => fs.readFileSync("/proc/2/task/2/children", "utf8")) : null;
  return new Set(children?.split(" "));
}

function list(known?: (pid: number) => ProcessInfo | null): ProcessInfo[] {
  const entries = fs.readdirSync("/proc");
  const skipped = kernelThreads();
  return entries
    .filter((entry) => /^\d+$/.test(entry) && !skipped.has(entry))
    .flatMap((entry) => known?.(Number(entry)) ?? read(Number(entry)) ?? []);
}

function readList(pid: number, file: "cmdline" | "environ"): string[] {
  const text = unlessGone(() => fs.readFileSync(`/proc/${pid}/${file}`, "utf8"));
  return text ? text.replace(/\0$/, "").split("\0") : [];
}

function environment(pid: number): Record<string, string> | null {
  const entries = readList(pid, "environ");
  if (entries.length === 0) return null;
  return Object.fromEntries(
    entries.flatMap((entry) => {
      const split = entry.indexOf("=");
      return split > 0 ? [[entry.slice(0, split), entry.slice(split + 1)]] : [];
    }),
  );
}

function marksOf(pid: number): Marks | null {
  const variables = unlessGone(() => fs.readFileSync(`/proc/${pid}/environ`, "utf8"));
  const limits = unlessGone(() => fs.readFileSync(`/proc/${pid}/limits`, "utf8"));
  const lockLimit = limits?.match(/^Max file locks +\S+ +(\d+)/m)?.[1] ?? "";
  // The environment reads as empty in the middle of an exec, so that result must not be cached.
  if (variables === "" && !lockLimit) return null;
  const entries = [...(variables ?? "").matchAll(MARKING_ENTRY)].map(([, name, value]) => [name, value]);
  return marksFrom(Object.fromEntries(entries), lockLimit);
}

function openFiles(pid: number): string[] {
  const descriptors = unlessGone(() => fs.readdirSync(`/proc/${pid}/fd`)) ?? [];
  return descriptors.flatMap((name) => unlessGone(() => fs.readlinkSync(`/proc/${pid}/fd/${name}`)) ?? []);
}

function socketHolders(pids: number[]): Holders {
  return pids.flatMap((pid) =>
    openFiles(pid).flatMap(
      (file): Holders => (file.startsWith("socket:[") ? [[file.slice(8, -1), pid]] : []),
    ),
  );
}

function terminalUse(pid: number): TerminalUse {
  // The main thread's counters, because the process's include those of its children.
  const counts = unlessGone(() => fs.readFileSync(`/proc/${pid}/task/${pid}/io`, "utf8"));
  const [, reads, writes] = counts?.match(/^syscr: (\d+)\nsyscw: (\d+)/m) ?? [];
  return {
    reads: reads ? Number(reads) : null,
    writes: writes ? Number(writes) : null,
    inputAt: lastInputAt(`/proc/${pid}/fd/2`),
  };
}

export const procfs: Inspector = {
  list,
  read,
  isExact: true,
  commandLines: (pids) => new Map(pids.map((pid) => [pid, readList(pid, "cmdline")])),
  marks: (pids) =>
    new Map(
      pids.flatMap((pid): [number, Marks][] => {
        const marks = marksOf(pid);
        return marks ? [[pid, marks]] : [];
      }),
    ),
  belongsToCurrentUser: (pid) => unlessGone(() => fs.statSync(`/proc/${pid}`).uid) === process.getuid?.(),
  openFiles,
  environment,
  directory: (pid) => unlessGone(() => fs.readlinkSync(`/proc/${pid}/cwd`)),
  listeningPorts: (pids) => portsListenedOn(socketHolders(pids), pids),
  sockets: (pids) => socketsHeld(socketHolders(pids)),
  terminalUse,
  startedAt: ({ start }) => Number(start.split(":")[1]),
};
