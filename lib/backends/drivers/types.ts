// The values that drivers take and return.

import type { Judgement } from "@/lib/backends/harnesses/activity";
import type { Launch, Session } from "@/lib/backends/processes/launch";
import type { ProcessId } from "@/lib/backends/processes/types";
import type { Containment } from "./containment";

/** Enough to find a run again after Curfew restarts. Stored as JSON; only its driver reads it. */
export interface Handle {
  version: number;
}

export interface Run {
  agentId: string;
  runId: string;
  /** Null once released. The driver can then find only what the run left behind. */
  handle: Handle | null;
  /** The `origin` of the candidate that it was adopted from. It finds a stopped agent, which has no handle. */
  origin?: string | null;
  adopted?: boolean;
  /** For a launch: the agent's name, and the handle of its last run, which another driver may have made. */
  name?: string;
  lastHandle?: Handle | null;
}

/** Whether a stop is for good, or the agent is to come back. */
export type Purpose = "end" | "suspend";

/** What a stop does to the agent's disk. */
export interface Loss {
  /** For the dialog. Null where nothing is destroyed, and the disk only becomes unreadable. */
  description: string | null;
  /** The directory itself is destroyed. */
  takesWork: boolean;
  /** When the rescue snapshot can be taken: before the agent is stopped, after, or not at all. */
  copy: "first" | "after" | "never";
}

/** A backend's other agents: none is left, all are stopped until they are woken, or one still needs it. */
export type Others = "none" | "stopped" | "live";

export interface Retirement {
  purpose: Purpose;
  others(): Promise<Others>;
}

export interface Container {
  id: string;
  name: string;
  /** The agent whose label it carries. */
  agentId: string | null;
  /** Its Compose project, and the directory where the project was started. */
  project: string | null;
  directory: string | null;
}

export interface Health {
  status: "ok" | "missing" | "failing";
  detail: string;
}

export interface ExitStatus {
  code: number | null;
  signal: string | null;
}

export interface Alive {
  state: "alive";
  /** Processor time used so far by the processes that now live, and by their ended children where that is known. */
  cpuMs: number;
  memoryBytes: number;
  processCount: number;
  /** Those of its processes that are on Curfew's own machine, where a harness can read the CLI's files. */
  localProcesses: { pid: number; start: string }[];
  /** None of its processes can run. */
  held: boolean;
  /** What is on show, with colour sequences. Null where its output cannot be seen. */
  screen: string | null;
  /** The row of `screen` that the cursor is on, where the backend knows. */
  cursorRow?: number | undefined;
  /** Changes whenever it prints, even a line that leaves its screen as it was. */
  outputMark?: number;
  /** What the backend itself says that the agent is doing. */
  reported?: Judgement;
  /** What the backend says that its task is, where there is no screen. */
  task?: string;
  /** What the backend says that it has cost so far. */
  costUsd?: number | undefined;
  /** It is a loop typed at a shell, so its command is only that of one round. */
  isTypedLoop?: boolean;
  /** A name that a person gave its window. */
  terminalName?: string | undefined;
}

export interface Gone {
  state: "gone";
  exit: ExitStatus;
  /** Processes that it started and that still run. */
  leftovers: number;
  /** For an agent that leaves no exit status: whether the shell or terminal server that it ran in is still there. */
  hasHost?: boolean;
  /** Its backend outlived it and recorded its end, so no shutdown cut it off, whatever the signal. */
  isOwnEnd?: boolean;
}

/** An error is always this, never `gone`. */
export interface Unknown {
  state: "unknown";
  cause: string;
}

export type Observation = Alive | Gone | Unknown;

export interface ProcessSummary {
  pid: number;
  name: string;
  start?: string;
  signal?: string | null;
  memoryBytes?: number;
  ports?: number[];
  reason?: string;
}

export interface ProcessDetail extends ProcessSummary {
  parentPid: number;
  commandLine: string;
  state: string;
  memoryBytes: number;
  ports: number[];
}

export interface Inspection {
  processes: ProcessDetail[];
  spared: ProcessSummary[];
}

export interface StopOptions {
  /** Null for SIGKILL at once. */
  graceMs: number | null;
  purpose: Purpose;
  abort: AbortSignal;
  /** Called with the processes that are about to be signalled, and awaited. */
  beforeSignal(processes: ProcessSummary[]): Promise<void>;
}

export interface StopResult {
  survivors: ProcessSummary[];
  spared: ProcessSummary[];
  /** How ownership was proven. */
  containment: Containment;
  /** What that proof may have missed for this run. */
  warnings: string[];
  exit: ExitStatus;
  containers?: Pick<Container, "id" | "name">[];
  /** The evidence, where that is not a list of processes. */
  proof?: string;
}

export interface FreezeResult {
  held: ProcessSummary[];
  /** Processes that ran on. If there are any, nothing is left frozen. */
  escaped: ProcessSummary[];
  /** Processes near it, or started by it, that are not its own. */
  spared?: ProcessSummary[];
}

/** Something on the backend that could be adopted. */
export interface Candidate {
  /** Changes if another process or container takes its place. */
  id: string;
  name: string;
  /** Where a person would look for it. */
  place: string;
  directory: string;
  command: string[];
  /** The agent CLI that its command runs, where that may be a script. */
  cliCommand?: string[];
  /** Where the backend keeps the agent even while it is stopped. */
  origin?: string;
  /** The origin of the agent that started it. Ending that one ends this one too. */
  parentOrigin?: string;
  issue?: string;
  /** The backend says that it is an agent, whatever it runs. False if it says that another agent started it. */
  isAgent?: boolean;
  /** It is most likely no agent, such as a database's container, so it is listed but not suggested. */
  isBackground?: boolean;
  session?: Session;
  conversationId?: string;
  /** For one that was found among this machine's processes. */
  local?: LocalCandidate;
}

export interface LocalCandidate {
  /** Its CLI, or what runs that between two rounds. */
  process: ProcessId;
  /** The same for as long as this agent runs, and for no later one in its place. */
  instance: string;
  /** `name` is a position or a pid, which no person chose. */
  isNameMadeUp: boolean;
  /** A name that a person gave its window. */
  terminalName?: string | undefined;
}

export interface Adoption {
  handle: Handle;
  /** Its command, directory and environment, as far as they could be read. */
  launch: Launch;
  /** Why `launch` is not enough to start it again, or null if it is. */
  obstacle: string | null;
}

export interface TerminalState {
  /** What is on show, with colour sequences. */
  screen: string;
  /** The line that the cursor is on, with its wrapped parts joined. */
  cursorLine: string;
  /** What is typed would reach a shell. */
  isShell: boolean;
  /** A shell started the program in the foreground, and would run whatever that leaves unread. */
  isUnderShell: boolean;
}
