import path from "node:path";
import { configFolder } from "@/lib/backends/harnesses/claude-session";
import { inspector } from "@/lib/backends/processes/inspector";
import { isProtected } from "@/lib/backends/processes/signal";
import type { ProcessTable } from "@/lib/backends/processes/table";
import type { ProcessInfo } from "@/lib/backends/processes/types";
import { isInScope } from "@/lib/util/folders";
import { sha256 } from "@/lib/util/ids";
import { label } from "@/lib/util/parse";
import type { Candidate } from "../contract";
import type { Machine } from "../local/machine";
import { conversationOf, type Job, readJob, readRoster, shortIdOf } from "./records";
import { HOST_OPTION, isRunning, locate, type RunningSession } from "./sessions";
import { starterOf } from "./starter";

interface Found {
  session: RunningSession;
  candidate: Candidate;
  /** The options that Claude Code saved for it. */
  options: string[];
}

/** What its program may be called: by npm, by an interpreter, or by Claude Code's own installer. */
const PROGRAM_NAME = /^(claude|node|bun|\d+\.\d+\.\d+)/;

/** Terminal hosts, by the process table and a few command lines. A spare's child has no terminal yet. */
function hostsIn(table: ProcessTable): { host: ProcessInfo; worker: ProcessInfo }[] {
  const pairs = table.all.flatMap((host) => {
    const mayBeHost =
      host.groupId === host.pid && host.foregroundGroupId <= 0 && PROGRAM_NAME.test(host.name);
    const worker = mayBeHost && table.childrenOf(host.pid).find((child) => child.foregroundGroupId > 0);
    return worker ? [{ host, worker }] : [];
  });
  if (pairs.length === 0) return [];
  const commandLines = inspector().commandLines(pairs.map(({ host }) => host.pid));
  return pairs.filter(({ host }) => commandLines.get(host.pid)?.includes(HOST_OPTION));
}

function jobHostedBy(host: ProcessInfo, directory: string): Job | undefined {
  const env = inspector().environment(host.pid);
  if (!env) return undefined;
  const { entries } = readRoster(configFolder({ directory, env }));
  return [...entries].find(([, { pid }]) => pid === host.pid)?.[0];
}

function describe(
  machine: Machine,
  table: ProcessTable,
  session: RunningSession,
  directory: string,
): Found | null {
  const { job } = session;
  const record = readJob(job);
  if (!record || record.state === "stopped") return null;
  // A name that Claude Code made up comes later, and is drawn from the prompt, which may hold secrets.
  const givenName = record.nameSource === "user" ? label.safeParse(record.name).data : undefined;
  const starter = starterOf(machine, table, session);
  const candidate = {
    id: `bg_${sha256(`${job} ${record.createdAt}`).slice(0, 10)}`,
    origin: job,
    parentOrigin: starter?.job,
    name: givenName ?? `${path.basename(directory).slice(0, 100) || "claude"}-${shortIdOf(job)}`,
    place: `Claude Code, background session ${shortIdOf(job)}${starter ? ", started by another agent" : ""}`,
    directory,
    command: ["claude", ...record.respawnFlags],
    isAgent: !starter || starter.job !== undefined,
    conversationId: record.linkScanPath && conversationOf(record),
  };
  return { session, candidate, options: record.respawnFlags };
}

/** The running sessions that may be adopted. Of one outside `adopt.within`, no environment or file is read. */
export function findSessions(machine: Machine, table: ProcessTable, taken: Set<number>): Found[] {
  return hostsIn(table).flatMap(({ host, worker }) => {
    if (taken.has(worker.pid) || isProtected(worker)) return [];
    const directory = inspector().directory(worker.pid);
    if (!directory || !isInScope(directory, machine.options.discoverWithin)) return [];
    if (!inspector().belongsToCurrentUser(worker.pid)) return [];
    try {
      const job = jobHostedBy(host, directory);
      const session = job ? locate(table, job) : null;
      return (isRunning(session) && describe(machine, table, session, directory)) || [];
    } catch {
      // One unreadable config folder must not hide the sessions of another.
      return [];
    }
  });
}
