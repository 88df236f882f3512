import type { Writable } from "node:stream";

// Paths inside a repository hold one character per byte here, because a file's name need not be valid UTF-8.

export function readable(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString("utf8");
}

export type Setting = [key: string, value: string];

export interface GitCall {
  root: string;
  args: string[];
  settings: Setting[];
  env: Record<string, string>;
  /** One character per byte, and at most the machine's `maxInputBytes`. */
  input?: string;
  /** What the caller will keep of the output, so that the rest need not cross a network. */
  wanted?: { lines: RegExp } | { bytes: number };
}

export interface Ending {
  status: number;
  stderr: string;
}

export interface Location {
  root: string;
  /** The directory that was asked about, from the root: empty, or with a slash at its end. */
  prefix: string;
  gitDirectory: string;
  /** The git directory that all of a repository's work trees share. */
  commonDirectory: string;
  /** The names in `gitDirectory`. */
  markers: string[];
}

export type PathKind = "missing" | "file" | "large" | "unreadable" | "folder" | "empty";

/** Where a repository is. The work check and the snapshot are written once, on top of this. */
export interface Machine {
  /** Its programs are not Curfew's, and a snapshot has to be copied off it. */
  readonly isRemote: boolean;
  readonly maxInputBytes: number;
  /** Null if the directory is in no work tree. Throws if that cannot be told. */
  locate(directory: string, settings: Setting[], abort: AbortSignal): Promise<Location | null>;
  /** Writes git's output to `output` without ending that. Any exit status resolves. */
  git(call: GitCall, output: Writable, abort: AbortSignal): Promise<Ending>;
  /** One answer per path. A symbolic link is a file. */
  kindsOf(root: string, paths: string[], abort: AbortSignal): Promise<PathKind[]>;
  /** The outermost folders that hold `marker`, among these and `SEARCH_DEPTH` levels below. All end in a slash. */
  foldersWith(root: string, marker: string, folders: string[], abort: AbortSignal): Promise<string[]>;
  /** Lends the name of an index file, and removes the file afterwards. */
  withIndexFile<Result>(location: Location, use: (file: string) => Promise<Result>): Promise<Result>;
}

/** Enough for `vendor/host/owner/name`. Ignored folders are often huge, and are searched at every work check. */
export const SEARCH_DEPTH = 3;
/** Searched one level deep. */
export const PACKAGES_FOLDER = "node_modules";

export const QUESTION_MS = 60_000;
/** For each command of a snapshot, which may be the only chance to save the work. */
export const SNAPSHOT_MS = 600_000;

/** Runs `work` with a signal that fires at the time limit, or with `abort`. */
export async function withinLimit<Result>(
  timeoutMs: number,
  abort: AbortSignal | undefined,
  work: (limit: AbortSignal) => Promise<Result>,
): Promise<Result> {
  abort?.throwIfAborted();
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(new Error(`no answer within ${timeoutMs / 1000} s`)), timeoutMs);
  const onAbort = (): void => limit.abort(abort?.reason);
  abort?.addEventListener("abort", onAbort);
  try {
    return await work(limit.signal);
  } catch (error) {
    throw limit.signal.aborted ? limit.signal.reason : error;
  } finally {
    clearTimeout(timer);
    abort?.removeEventListener("abort", onAbort);
  }
}

/** Splits texts into runs of at most `maxBytes`, counting a separator after each. */
export function inBatches(texts: string[], maxBytes: number): string[][] {
  const batches: string[][] = [];
  let room = 0;
  for (const text of texts) {
    if (text.length >= room) {
      batches.push([]);
      room = maxBytes;
    }
    batches.at(-1)?.push(text);
    room -= text.length + 1;
  }
  return batches;
}

export function gitFailure(command: string, { stderr, status }: Ending): Error {
  return new Error(`git ${command} failed: ${complaintIn(stderr) || `exit status ${status}`}`);
}

/** The line of git's errors that gives the cause. */
export function complaintIn(stderr: string): string {
  const lines = stderr.trim().split("\n");
  return (lines.find((line) => /^(error|fatal): /.test(line)) ?? lines.at(-1) ?? "").slice(0, 300);
}
