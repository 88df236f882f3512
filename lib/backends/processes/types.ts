import type { Marks } from "./marks";

/** Pids are reused, so a process is always named by pid and start time together. */
export interface ProcessId {
  pid: number;
  start: string;
}

export interface ProcessInfo extends ProcessId {
  name: string;
  parentPid: number;
  groupId: number;
  sessionId: number;
  /** The process group in the foreground of its terminal, or -1. */
  foregroundGroupId: number;
  state: "running" | "sleeping" | "stopped" | "uninterruptible";
  cpuMs: number;
  memoryBytes: number;
}

/** Counters that show whether a shell has been back at its prompt. Each is null if unknown. */
export interface TerminalUse {
  /** How many times the shell itself has read, and written, anything. */
  reads: number | null;
  writes: number | null;
  /** When anyone last read from its terminal. */
  inputAt: number | null;
}

export interface Socket {
  pid: number;
  isTcp: boolean;
  id: string;
  /** The id of its other end, where that is known. */
  peer: string | null;
  /** For a listener and the connections that it has accepted: where it listens. */
  address: string | null;
}

/** What the harnesses know of a command line. */
export interface KnownClis {
  isAgentCli(commandLine: string[]): boolean;
  /** An agent CLI that does one task and ends, as `claude -p` does. */
  isOneOff(commandLine: string[]): boolean;
  /** A server that an agent CLI leaves running for all its sessions. */
  isSharedService(commandLine: string[]): boolean;
}

/** How processes are looked at on this operating system. Zombies count as gone. */
export interface Inspector {
  /** False where arguments and variables that hold spaces cannot be told apart. */
  isExact: boolean;
  /** Where `known` answers for a pid, that process need not be read. */
  list(known?: (pid: number) => ProcessInfo | null): ProcessInfo[];
  read(pid: number): ProcessInfo | null;
  commandLines(pids: number[]): Map<number, string[]>;
  /** Leaves out a process whose marks cannot be read just now. */
  marks(pids: number[]): Map<number, Marks>;
  belongsToCurrentUser(pid: number): boolean;
  openFiles(pid: number): string[];
  /** The environment that it was started with, or null if that cannot be read. */
  environment(pid: number): Record<string, string> | null;
  directory(pid: number): string | null;
  listeningPorts(pids: number[]): Map<number, number[]>;
  sockets(pids: number[]): Socket[];
  terminalUse(pid: number): TerminalUse;
  /** Orders the start times of one boot. */
  startedAt(id: ProcessId): number;
}

export function keyOf({ pid, start }: ProcessId): string {
  return `${pid}@${start}`;
}

export function idOf({ pid, start }: ProcessId): ProcessId {
  return { pid, start };
}
