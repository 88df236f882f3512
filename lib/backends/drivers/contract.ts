// What every type of backend must do. `conformance.test.ts` holds each driver to it.

import type { Disk } from "@/lib/backends/git/disk";
import type { Launch } from "@/lib/backends/processes/launch";
import type { Containers, Freezer, Hosting, Messenger, Terminal, Transcripts } from "./capabilities";
import type {
  Adoption,
  Candidate,
  Handle,
  Health,
  Inspection,
  Observation,
  Run,
  StopOptions,
  StopResult,
} from "./types";

export type * from "./capabilities";
export type * from "./types";

/** What every driver does. */
interface DriverCore {
  /** It may throw instead of answering `failing`. */
  health(): Promise<Health>;
  /** Throws the reason why this could not be launched, or `run` brought back. Changes nothing. */
  validate(launch: Launch, run?: Run): Promise<void>;
  /** Idempotent: a run id is launched at most once, and a repeat returns the same handle. */
  spawn(run: Run, launch: Launch): Promise<Handle>;
  /** What could be adopted, less what `known` already covers. */
  discover(known: Run[]): Promise<Candidate[]>;
  /** `run` names the agent that the candidate is to become. */
  adopt(run: Run, candidateId: string): Promise<Adoption>;
  /** One answer per run id. The number of backend calls must not grow with the number of runs. */
  observe(runs: Run[]): Promise<Map<string, Observation>>;
  inspect(run: Run): Promise<Inspection>;
  /** The last lines of output with colour sequences, or null if the backend no longer has them. */
  readScreen(run: Run, lines: number): Promise<string | null>;
  disk(run: Run, directory: string): Disk;
  /**
   * Ends every process of the run, and checks that they are gone. Safe to repeat, and on a run that has ended.
   * It throws `Unreachable` for as long as the end cannot be proven.
   */
  stop(run: Run, options: StopOptions): Promise<StopResult>;
  /** Removes the terminal and files of a run that has ended. It ends no process. */
  release(run: Run): Promise<void>;
}

/** What a driver says about its backend. */
interface DriverTraits {
  /** Agents are processes of Curfew's own user, so their CLIs' files can be read and `curfew` is on their PATH. */
  readonly isLocal: boolean;
  /** It starts new agents. Without this, `spawn` only brings back those that it stopped. */
  readonly canSpawn: boolean;
  /** It brings an agent back with the options that it saved itself, and not those of the launch. */
  readonly keepsOwnOptions?: boolean;
  /** It starts them from an image. */
  readonly usesImages: boolean;
  /** Only a server on this machine can reach it, and its agents' directories are this machine's. */
  readonly isOnThisMachine?: boolean;
  /** Every installation should have it, so it is worth a warning when it is missing. */
  readonly isRecommended?: boolean;
  /** It has been tested only against a stand-in for the real system. */
  readonly isExperimental?: boolean;
  /** Where its agents reach Curfew, if not where local ones do. */
  readonly agentUrl?: string | undefined;
  /** What to tell a person about why it has no `freezer`. */
  readonly whyNoFreezer?: string;
  /** Why this server has no way at all to reach the backend. */
  readonly absence?: Error;
}

/** The core, and whichever capabilities the backend has. */
export interface Driver extends DriverCore, DriverTraits {
  readonly terminal?: Terminal;
  readonly messenger?: Messenger;
  readonly freezer?: Freezer;
  readonly hosting?: Hosting;
  readonly containers?: Containers;
  readonly transcripts?: Transcripts;
  /** The ids of the runs that may have printed since then. It must cost far less than `observe`. */
  printedSince?(runs: Run[], since: Date): Promise<string[]>;
  /** Calls `listener` when a run may have ended, sooner than `observe` would show it. Returns a way to unsubscribe. */
  onDeath?(listener: (runId: string) => void): () => void;
  /**
   * For a backend that wakes or ends stopped agents by itself. Returns those that have changed, by run id:
   * the handle of one that runs again, or `ended`.
   */
  observeDormant?(runs: Run[]): Promise<Map<string, Handle | "ended">>;
  /** For a run that Curfew launched: null if `release` would leave it running where its user can reach it. */
  whyNotLeftRunning?(run: Run): string | null;
  /** What to run on Curfew's machine to watch the agent. */
  attachCommand?(run: Run): string[] | null;
  /** Closes its connections. It touches no agent. */
  close?(): void;
}
