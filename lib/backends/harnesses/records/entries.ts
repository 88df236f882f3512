// The common stream that every CLI's own records are turned into.

/** The input leaves out what was read from or written to the cache. */
export interface Tokens {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export const NO_TOKENS: Tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/** How much of a subscription's allowance is used. */
export interface PlanWindow {
  usedPercent: number;
  minutes: number | null;
  resetsAt: number | null;
}

export interface ApiError {
  cause: "rate-limit" | "credit" | "key" | "other";
  text: string;
  /** When it is expected to end. */
  until: number | null;
  /** How often the CLI has tried, where one record stands for several tries. */
  attempts: number;
}

export interface Usage {
  /** Names the model's response, in every copy of the record. A later copy may have higher counts. */
  id: string;
  model: string | null;
  tokens: Tokens;
  /** The part of `cacheWrite` that is kept for an hour, which costs more. */
  longCacheWrite?: number;
  /** Where the CLI records a cost of its own. */
  costUsd?: number;
}

export interface Todo {
  text: string;
  status: string;
}

/** What a call does to its CLI's to-do list. A step is found by the number in the result of the call that added it. */
export type TodoChange =
  | { kind: "replace"; todos: Todo[] }
  | { kind: "add"; text: string }
  | { kind: "update"; id: string; text: string | null; status: string | null };

export interface Call {
  callId: string;
  tool: string;
  /** One line, such as the command or the file. */
  summary: string;
  /** Equal for two calls that ask for the same thing. */
  fingerprint: string;
  /** `unknown` may have changed files. `wait` only waits for something that was started earlier. */
  effect: "edit" | "read" | "wait" | "unknown";
  todo?: TodoChange | undefined;
}

/** Times are in milliseconds since the epoch. */
export type Entry = { at: number } & (
  | { kind: "prompt" | "reply"; text: string }
  | ({ kind: "call" } & Call)
  | { kind: "result"; callId: string; text: string; isError: boolean }
  | ({ kind: "usage" } & Usage)
  | ({ kind: "error" } & ApiError)
  | { kind: "plan"; windows: PlanWindow[] }
  | { kind: "turn-end" }
);

/** What a parser carries from one record of a file to the next. It is stored, so it holds no text of the conversation. */
export type Memory = Record<string, string | number | boolean>;

export interface Subagent {
  /** The same in every file that it writes. */
  id: string;
  name: string;
}

export interface TranscriptFile {
  file: string;
  size: number;
  modifiedAt: number;
  subagent: Subagent | null;
}

export interface Cursor {
  /** The first byte that has not been read. */
  offset: number;
  memory: Memory;
}

export interface Slice {
  entries: Entry[];
  cursor: Cursor;
  /** Nothing is left before `end` but, perhaps, a line that is still being written. */
  isAtEnd: boolean;
}

/** For a CLI that keeps its transcripts in a database. A `file` names a conversation in it, and offsets are nominal. */
export interface RecordDatabase {
  list(file: string): Promise<TranscriptFile[]>;
  /** Each row is a record, in JSON. */
  read(
    file: string,
    offset: number,
    end: number,
  ): Promise<{ rows: string[]; offset: number; isAtEnd: boolean }>;
}

export interface UsedConversation {
  id: string;
  file: string;
  modifiedAt: number;
}

export interface Unrecorded {
  usages: Usage[];
  /** Replaces the conversation's memory once they are counted. */
  memory: Memory;
}

/** How to read a CLI's transcripts, which hold a JSON record on each line and only grow. */
export interface Records {
  /** Matches the start of a line that holds nothing of use, so that it need not be parsed. */
  ignored?: RegExp;
  /** The record may have any shape. A parser that throws loses only that record. */
  parse(record: unknown, memory: Memory): Entry[];
  /** The transcripts of the subagents of the conversation in this file. It is called twice a second. */
  subagents?(file: string): (Subagent & { file: string })[];
  /** Use that shows only in the CLI's own totals, from the memories of files that are read to their ends. Null if nothing is new. */
  unrecorded?(conversation: Memory, subagents: Memory[]): Unrecorded | null;
  /** Its last reply of a turn looks like any other, so the end of a turn is taken from its activity. */
  lacksTurnEnds?: boolean;
  database?: RecordDatabase;
  /** For a CLI that does not say which conversation it has open: those used in this directory since then. It must be quick. */
  usedIn?(site: {
    directory: string;
    env: Record<string, string>;
    since: number;
  }): Promise<UsedConversation[]>;
  /** Whether this is the transcript of a run with no terminal interface. */
  isOneOff?(file: string): boolean;
  /** An error that it is still retrying, which shows on its screen before it is recorded. */
  errorOnScreen?(screen: string, now: number): ApiError | null;
}
