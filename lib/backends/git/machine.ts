import type { Writable } from "node:stream";
import type { Purpose } from "./queue";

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

export interface CommandResult {
  status: number;
  stderr: string;
}

/** What was read from a repository's files, none of it trusted yet. Folder paths have their links resolved. */
export interface FoundRepository {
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

export interface Location
  extends Pick<FoundRepository, "root" | "gitDirectory" | "commonDirectory" | "markers"> {
  /** The directory that was asked about, relative to the root: empty, or ending in a slash. */
  prefix: string;
  /** The main work tree, as opposed to the linked ones. */
  mainTree: string | null;
  hasRemote: boolean;
  /** Whoever writes to it has fewer rights than Curfew, so git must follow nothing in it to other files. */
  isConfined: boolean;
  /** The text of the config file that git gets in place of the repository's. */
  formatFile: string;
  /** What is kept of the repository's config. */
  settings: Setting[];
  /**
   * The config keys that a partial clone needs to fetch. Their values may hold a password, so they are not copied out.
   */
  fetchKeys: string[];
}

export type PathKind = "missing" | "file" | "large" | "unreadable" | "folder" | "empty";

/** Where a repository is. The work check and the snapshot are written once, on top of this. */
export interface Machine {
  /** Commands run on another machine or in a container, and a snapshot has to be copied out. */
  readonly isRemote: boolean;
  /** It is this machine, but the agent can see only its own directory, as in a container with a bind mount. */
  readonly isConfined: boolean;
  readonly maxInputBytes: number;
  /** Null if the directory is in no work tree. Throws if that cannot be told. */
  find(directory: string, abort: AbortSignal): Promise<FoundRepository | null>;
  /** Runs git without the repository's config, and leaves `output` open. Resolves on any exit status. */
  git(call: GitCall, output: Writable, abort: AbortSignal): Promise<CommandResult>;
  /** This machine only: the same, with its git calls queued for another purpose than a stop. */
  queuedAs?(purpose: Purpose): Machine;
  /** One answer per path. A symbolic link is a file. */
  kindsOf(root: string, paths: string[], abort: AbortSignal): Promise<PathKind[]>;
  /** The outermost folders that hold `marker`, among these and `SEARCH_DEPTH` levels below. All end in a slash. */
  foldersWith(root: string, marker: string, folders: string[], abort: AbortSignal): Promise<string[]>;
  /** Calls `use` with the name of a temporary index file, and removes the file afterwards. */
  withIndexFile<Result>(location: Location, use: (file: string) => Promise<Result>): Promise<Result>;
}

/** Enough for `vendor/host/owner/name`. Ignored folders are often huge, and are searched at every work check. */
export const SEARCH_DEPTH = 3;
/** Searched one level deep. */
export const PACKAGES_FOLDER = "node_modules";

/** Splits texts into batches of at most `maxBytes`, counting a separator after each. */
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
