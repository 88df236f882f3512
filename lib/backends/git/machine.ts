import type { Writable } from "node:stream";

// Paths inside a repository hold one character per byte here, because a file's name need not be valid UTF-8.

export function readable(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString("utf8");
}

const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** A path as git prints it, which is in quotes if it holds an unusual character. */
export function unquoted(name: string): string {
  if (!name.startsWith('"')) return name;
  return name
    .slice(1, -1)
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
}

export type Setting = [key: string, value: string];

export interface GitCall {
  location: Location;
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

/** What a machine reads from a repository's files, none of which is trusted yet. No folder's path holds a link. */
export interface Found {
  /** The folder that holds `.git`. */
  root: string;
  /** The directory that was asked about. */
  start: string;
  gitDirectory: string;
  /** The git directory that all of a repository's work trees share. */
  commonDirectory: string;
  /** The folder that the `gitdir` file of a linked work tree points back to, if that is there. */
  linkedTree: string | null;
  /** The names in `gitDirectory`. */
  markers: string[];
  /** As `LIST_CONFIG` prints it. */
  config: string;
  isAnotherUsers: boolean;
}

export interface Location extends Pick<Found, "root" | "gitDirectory" | "commonDirectory" | "markers"> {
  /** The directory that was asked about, from the root: empty, or with a slash at its end. */
  prefix: string;
  /** The repository's own work tree, as opposed to its linked ones. */
  mainTree: string | null;
  hasRemote: boolean;
  /** Whoever writes to it has fewer rights than Curfew, so nothing in it may lead outside. */
  isConfined: boolean;
  /** The text of the config file that git gets in place of the repository's. */
  formatFile: string;
  /** What is kept of the repository's config. */
  settings: Setting[];
  /** The keys that a partial clone fetches by. Their values may hold a password, so they stay on their machine. */
  fetchKeys: string[];
}

export type PathKind = "missing" | "file" | "large" | "unreadable" | "folder" | "empty";

/** Where a repository is. The work check and the snapshot are written once, on top of this. */
export interface Machine {
  /** Its programs are not Curfew's, and a snapshot has to be copied off it. */
  readonly isRemote: boolean;
  /** It is Curfew's, and the agent sees only its own directory of it, as from a container. */
  readonly isConfined: boolean;
  readonly maxInputBytes: number;
  /** Null if the directory is in no work tree. Throws if that cannot be told. */
  find(directory: string, abort: AbortSignal): Promise<Found | null>;
  /** Runs git without the repository's config, and writes to `output` without ending that. Any exit status resolves. */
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
