import type { Launch, Session } from "@/lib/backends/processes/launch";
/** What every type of backend must do. `conformance.test.ts` holds each driver to it. */

import type { Disk } from "@/lib/backends/git/disk";
import type { Judgement } from "@/lib/backends/harnesses/activity";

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
}

/** Whether a stop is for good, or the agent is to come back. */
export type Purpose = "end" | "suspend";

/** What a stop does to the agent's disk. */
export interface Loss {
  /** For the dialog. Null where nothing is destroyed, and the disk only goes out of reach. */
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
  /** Its Compose project, and the directory that that was started from. */
  project: string | null;
  directory: string | null;
}

/** The containers that agents on Curfew's own machine may have started. */
export interface Containers {
  /** Those that run. */
  list(): Promise<Container[]>;
  /** Returns once it is seen to have stopped. */
  stop(id: string, graceMs: number | null, abort: AbortSignal): Promise<void>;
  /** False if the engine has no such container. */
  start(id: string): Promise<boolean>;
  /** The engine removes it as it stops, so it cannot be started again. */
  isFleeting(id: string): Promise<boolean>;
}

export interface Capabilities {
  /** Agents get a terminal, so interactive programs run and can be typed into. */
  terminal: boolean;
  /** It can take over agents that Curfew did not start. */
  adopt: boolean;
  /** It starts new agents. Without this it only brings back those that it stopped. */
  spawn: boolean;
  /** It starts them from an image. */
  images: boolean;
  /** It delivers a message by itself, with no terminal. */
  messages: boolean;
  /** It can hold an agent still in place. */
  freeze: boolean;
  /** Agents are processes of Curfew's own user, so their CLIs' files can be read and `curfew` is on their PATH. */
  local: boolean;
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
  /** Changes whenever it prints, even a line that leaves its screen as it was. */
  outputMark?: number;
  /** What the backend itself says that the agent is doing. */
  reported?: Judgement;
  /** The same for its task, where there is no screen. */
  task?: string;
}

export interface Gone {
  state: "gone";
  exit: ExitStatus;
  /** Processes that it started and that still run. */
  leftovers: number;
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
  /** Curfew has already asked the agent to end, so finding it gone is Curfew's doing. */
  isResumed: boolean;
  abort: AbortSignal;
  /** Awaited before those processes get their signal. */
  beforeSignal(processes: ProcessSummary[]): Promise<void>;
}

export interface StopResult {
  survivors: ProcessSummary[];
  spared: ProcessSummary[];
  /** How ownership was proven. */
  containment: string;
  /** What that method cannot see for this run. */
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
  /** What is near it, or was started by it, and is not its own. */
  spared?: ProcessSummary[];
}

/** Something on the backend that could be adopted. */
export interface Candidate {
  /** Changes if anything else takes its place. */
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
  /** The origin of the agent that started it, and whose end is its end too. */
  parentOrigin?: string;
  issue?: string;
  /** The backend says that it is an agent, whatever it runs. */
  isAgent?: boolean;
  /** It is most likely no agent, such as a database's container, so it is offered only to someone who looks. */
  isBackground?: boolean;
  session?: Session;
  conversationId?: string;
}

export interface Adoption {
  handle: Handle;
  /** Its command, directory and environment, as far as they could be read. */
  launch: Launch;
  /** Why that is not enough to start it again, if so. */
  obstacle: string | null;
}

export interface Terminal {
  /** What is on show, with colour sequences. */
  screen: string;
  /** The line that the cursor is on, with its wrapped parts joined. */
  cursorLine: string;
  /** What is typed would reach a shell. */
  isShell: boolean;
  /** A shell started the program in the foreground, and would run whatever that leaves unread. */
  isUnderShell: boolean;
}

export interface Driver {
  /** Why this server has no way at all to reach the backend. */
  readonly absence?: Error;
  readonly capabilities: Capabilities;
  /** It has been tested only against a stand-in for the real system. */
  readonly isExperimental: boolean;
  /** Only a server on this machine can reach it, and its agents' directories are this machine's. */
  readonly isOnThisMachine?: boolean;
  /** Where its agents reach Curfew, if not where local ones do. */
  readonly agentUrl?: string | undefined;
  readonly containers?: Containers;
  /** It may throw instead of answering `failing`. */
  health(): Promise<Health>;
  /** Calls `listener` when a run may have ended. Returns the way to stop listening. */
  onDeath(listener: (runId: string) => void): () => void;

  /** Throws the reason why this could not be launched, or `run` brought back. Changes nothing. */
  validate(launch: Launch, run?: Run): Promise<void>;
  /** Idempotent: a run id is launched at most once, and a repeat returns the same handle. */
  spawn(run: Run, launch: Launch): Promise<Handle>;
  /** What could be adopted, less what `known` already covers. */
  discover(known: Run[]): Promise<Candidate[]>;
  /** `run` names the agent that it is to become. */
  adopt(run: Run, candidateId: string): Promise<Adoption>;

  /** One answer per run id, from a number of backend calls that does not follow the number of runs. */
  observe(runs: Run[]): Promise<Map<string, Observation>>;
  /**
   * For a backend that wakes or ends stopped agents by itself. By run id, those that are no longer just stopped:
   * the handle of one that runs again, or `ended`.
   */
  observeDormant?(runs: Run[]): Promise<Map<string, Handle | "ended">>;
  inspect(run: Run): Promise<Inspection>;
  /** The last lines of output with colour sequences, or null if the backend no longer has them. */
  readScreen(run: Run, lines: number): Promise<string | null>;
  /** Null if the run has no terminal. This and the three below never type into a shell. */
  readTerminal(run: Run): Promise<Terminal | null>;
  /** Holds text on the backend, ready to be pasted. */
  stageText(run: Run, id: string, text: string): Promise<void>;
  /** Pastes staged text, without Enter. It is used up, so a repeat after a crash pastes nothing. */
  pasteStaged(run: Run, id: string): Promise<void>;
  /** By tmux's names for keys, such as `Enter` or `C-c`. Never user text. */
  pressKey(run: Run, key: string): Promise<void>;
  /** Drops staged text, if it is still there. It works after the run has ended, too. */
  discardStaged(run: Run, id: string): Promise<void>;
  /**
   * Presses Backspace `count` times, to take back text that Curfew pasted and has just seen there. This alone also
   * reaches the shell that an ended agent's terminal has gone back to, until the run is released.
   */
  eraseTyped(run: Run, count: number): Promise<void>;
  /** For a backend with `messages`. */
  sendMessage(run: Run, text: string): Promise<void>;
  /** What to run on Curfew's machine to watch the agent. */
  attachCommand(run: Run): string[] | null;

  disk(run: Run, directory: string): Disk;
  /** Null where the disk outlives the agent, and can be read afterwards. */
  lossOf(run: Run, purpose: Purpose): Loss | null;
  /** What a wake does, where the backend brings the agent back in its own way and no argument can be added. */
  wakeNote(run: Run): string | null;

  /**
   * Ends every process of the run and looks again. Safe to repeat, and on a run that has ended.
   * It throws `Unreachable` for as long as the end cannot be proven.
   */
  stop(run: Run, request: StopOptions): Promise<StopResult>;
  /** Keeps its terminal open after the agent has ended, until `release`, where that would close by itself. */
  keepTerminal?(run: Run): Promise<void>;
  /** Why a freeze would not hold, or null if it should. */
  freezeObstacle(run: Run): string | null;
  freeze(run: Run): Promise<FreezeResult>;
  thaw(run: Run): Promise<ProcessSummary[]>;
  /** Removes the terminal and files of a run that has ended. It ends no process. */
  release(run: Run): Promise<void>;
  /** Once a stop is verified and the work is safe: lets go of the container or machine. Says what it did, for the receipt. */
  retire(run: Run, terms: Retirement): Promise<string | null>;
  /** Closes its connections. It touches no agent. */
  close(): void;
}
