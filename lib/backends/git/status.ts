import { gitFailure } from "./failure";
import { decodeUtf8 } from "./file-names";
import type { Repository } from "./repository";

export interface ChangedFile {
  path: string;
  change: "modified" | "added" | "deleted" | "untracked" | "conflicted";
}

/** Paths hold one character per byte. Those of folders end in a slash. */
export interface Status {
  /** Null on a detached HEAD. */
  branch: string | null;
  /** A folder among these is a repository that is no submodule. */
  files: ChangedFile[];
  /** Staged versions of files that changed again since, in the format of `update-index --index-info`. */
  onlyStaged: string[];
  ignoredFolders: string[];
  unreadableFolders: string[];
}

/** How many fields stand before the path in each kind of line of `git status --porcelain=v2`. */
const FIELDS_BEFORE_PATH: Record<string, number> = { "1": 8, u: 10, "?": 1 };

/**
 * These flags override settings. Git must not look inside a submodule, where it would use that one's untrusted config.
 */
const STATUS = [
  ...["status", "--porcelain=v2", "-z", "--branch", "--no-renames"],
  ...["--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty"],
];

function changeOf([kind, code = ""]: string[]): ChangedFile["change"] {
  if (kind === "?") return "untracked";
  if (kind === "u") return "conflicted";
  if (code.includes("D")) return "deleted";
  return code.includes("A") ? "added" : "modified";
}

export async function readStatus(repository: Repository): Promise<Status> {
  let answer = await repository.attempt(STATUS, { encoding: "latin1" });
  // One file that a filter fails on ends the whole command.
  if (answer.status !== 0)
    answer = await (await repository.withoutFilters()).attempt(STATUS, { encoding: "latin1" });
  if (answer.status !== 0) throw gitFailure(answer);

  const entries = answer.stdout.split("\0");
  const branch = entries.find((entry) => entry.startsWith("# branch.head "))?.slice("# branch.head ".length);
  const files = entries.flatMap((entry) => {
    const fields = entry.split(" ");
    const skipped = FIELDS_BEFORE_PATH[fields[0] ?? ""];
    return skipped ? [{ path: fields.slice(skipped).join(" "), change: changeOf(fields) }] : [];
  });
  const onlyStaged = entries.flatMap((entry) => {
    const [, mode, id, file] = entry.match(/^1 [AMT][^.] N\S+ \d+ (\d+) \d+ \w+ (\w+) (.*)$/s) ?? [];
    return file ? `${mode} ${id}\t${file}` : [];
  });
  const warnings = answer.stderr.matchAll(/^warning: could not open directory '(.*)': Permission denied$/gm);
  return {
    branch: !branch || branch === "(detached)" ? null : decodeUtf8(branch),
    files,
    onlyStaged,
    ignoredFolders: entries.filter((entry) => /^! .*\/$/s.test(entry)).map((entry) => entry.slice(2)),
    unreadableFolders: [...warnings].map(([, folder = ""]) => Buffer.from(folder).toString("latin1")),
  };
}
