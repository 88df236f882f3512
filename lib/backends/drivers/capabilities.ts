// What a driver has or lacks. One that lacks a capability leaves it out, and callers check before they use it.

import type { Conversation } from "@/lib/backends/harnesses/harness";
import type { Cursor, Slice, TranscriptFile } from "@/lib/backends/harnesses/records/entries";
import type {
  Container,
  FreezeResult,
  Loss,
  ProcessSummary,
  Purpose,
  Retirement,
  Run,
  TerminalState,
} from "./types";

/** Agents get a terminal, so interactive programs run and can be typed into. Only `eraseTyped` ever reaches a shell. */
export interface Terminal {
  /** Null if this run has no terminal, or it has closed. */
  read(run: Run): Promise<TerminalState | null>;
  /** Holds text on the backend, ready to be pasted. */
  stageText(run: Run, id: string, text: string): Promise<void>;
  /** Pastes staged text, without Enter. It is used up, so a repeat after a crash pastes nothing. */
  pasteStaged(run: Run, id: string): Promise<void>;
  /** Drops staged text, if it is still there. It works after the run has ended, too. */
  discardStaged(run: Run, id: string): Promise<void>;
  /** `key` is one of tmux's key names, such as `Enter` or `C-c`, or one character. */
  pressKey(run: Run, key: string): Promise<void>;
  /**
   * Presses Backspace `count` times, to take back text that Curfew pasted and has just seen there. Until the run is
   * released, this also works in the shell that an ended agent's terminal has gone back to.
   */
  eraseTyped(run: Run, count: number): Promise<void>;
  /** How its program reads just now. `own`: it edits its input itself, as an agent CLI or readline does. */
  modeOf?(run: Run): Promise<"line" | "hidden-line" | "key" | "own" | null>;
  /** Keeps a terminal that would close with its agent open until `release`. */
  keepOpen?(run: Run): Promise<void>;
  /** Before a stop that a wake will undo: keeps a terminal that is the user's from closing with its agent. */
  keepPlace?(run: Run): Promise<void>;
  /** After that stop: leaves a shell there, and shows these lines above its prompt. Nothing is typed. */
  leaveNotice?(run: Run, lines: string[]): Promise<void>;
}

/** The backend delivers a message by itself, with no terminal. */
export interface Messenger {
  send(run: Run, text: string): Promise<void>;
}

/** The backend can hold an agent still in place. */
export interface Freezer {
  /** Why a freeze of this run would not hold, or null if it should. */
  obstacle(run: Run): string | null;
  freeze(run: Run): Promise<FreezeResult>;
  thaw(run: Run): Promise<ProcessSummary[]>;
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

/** Agents run in a container or on a machine that a stop or a wake affects too. */
export interface Hosting {
  /** What a stop does to the agent's disk. Null where the disk outlives the agent, and can be read afterwards. */
  lossOf(run: Run, purpose: Purpose): Loss | null;
  /** What a wake does, where the backend brings the agent back in its own way and no argument can be added. */
  wakeNote?(run: Run): string | null;
  /** Gives up the container or machine, once the stop is verified and the work is safe. Returns a sentence for the receipt. */
  retire?(run: Run, retirement: Retirement): Promise<string | null>;
}

/** Reads the transcripts of agents whose CLIs write them on another machine. */
export interface Transcripts {
  /** The conversations that the run is in now, and `known` if its file is found. */
  locate(run: Run, harness: string, known: Conversation | null): Promise<Conversation[]>;
  list(harness: string, file: string): Promise<TranscriptFile[]>;
  read(harness: string, file: string, from: Cursor, end?: number): Promise<Slice>;
}
