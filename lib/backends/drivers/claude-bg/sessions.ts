// The daemon starts a terminal host for each session, and the host's child is the session's own Claude Code.
import { commandLineOf } from "@/lib/backends/processes/inspector";
import type { ProcessTable } from "@/lib/backends/processes/table";
import type { ProcessInfo } from "@/lib/backends/processes/types";
import { configOf, type Job, type RosterEntry, readRoster } from "./records";

export interface Session {
  job: Job;
  /** Null if it has died. Its sessions then run on, and nothing starts them again. */
  daemon: ProcessInfo | null;
  host: ProcessInfo | null;
  worker: ProcessInfo | null;
  /** A living daemon lists it, and so starts it again if it dies. */
  isSupervised: boolean;
}

export interface RunningSession extends Session {
  host: ProcessInfo;
  worker: ProcessInfo;
}

export const HOST_OPTION = "--bg-pty-host";

export function isRunning(session: Session | null): session is RunningSession {
  return Boolean(session?.host && session.worker);
}

/** The roster outlives a reboot, so a pid in it proves nothing alone. */
function hostOf(table: ProcessTable, { pid, procStart, ptySock }: RosterEntry): ProcessInfo | null {
  const host = table.at(pid);
  if (!host) return null;
  const ticks = host.start.match(/^\w+:(\d+)$/)?.[1];
  if (ticks && procStart && ticks !== procStart) return null;
  const command = commandLineOf(pid);
  return command.includes(HOST_OPTION) && (!ptySock || command.includes(ptySock)) ? host : null;
}

function daemonAt(table: ProcessTable, pid: number): ProcessInfo | null {
  const daemon = table.at(pid);
  return daemon && / daemon run\b/.test(commandLineOf(pid).join(" ")) ? daemon : null;
}

export function locate(table: ProcessTable, job: Job): Session {
  const { daemonPid, entries } = readRoster(configOf(job));
  const entry = entries.get(job);
  const host = entry ? hostOf(table, entry) : null;
  const daemon = daemonAt(table, daemonPid);
  const worker = (host && table.childrenOf(host.pid)[0]) ?? null;
  return { job, daemon, host, worker, isSupervised: Boolean(entry && daemon) };
}
