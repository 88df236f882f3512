// Git's own messages name its internals. These say what is wrong, and what to do.
import type { CommandResult } from "./machine";

const CAUSES: [RegExp, string][] = [
  [/no space left|quota exceeded/i, "the disk is full. Free some space"],
  [/dubious ownership/, "the repository belongs to another user. Run Curfew as that user"],
  [
    /permission denied|insufficient permission|read-only file system/i,
    "Curfew may not read or write some of the repository's files. Check their owner and mode",
  ],
  [
    /\.lock['"]?: File exists|cannot lock ref/,
    "another git command holds a lock on the repository, or left one behind. Try again, or remove the lock file",
  ],
  [
    /index file|bad signature|bad index/,
    "the repository's index is damaged. Move .git/index away, and run `git reset` there",
  ],
  [
    /bad config|bad (boolean|numeric) config/,
    "the repository's configuration cannot be read. Check .git/config",
  ],
  [
    /not a git repository|invalid gitfile|must be run in a work tree/,
    "its .git leads to no repository. If it is a work tree, its main checkout was moved or deleted",
  ],
  [/cannot change to|unable to read current working directory/i, "its directory is gone"],
  [
    /corrupt|bad (tree )?object|object file .* is empty|unable to (read|unpack)|inflate|broken/i,
    "the repository is damaged. Run `git fsck` there",
  ],
];

/** The line of git's stderr that gives the cause. */
export function errorLineOf(stderr: string): string {
  const lines = stderr.trim().split("\n");
  return (lines.find((line) => /^(error|fatal): /.test(line)) ?? lines.at(-1) ?? "").slice(0, 300);
}

/** A cause that is not known is kept, without git's prefix, since nothing else would name it. */
export function gitFailure({ stderr, status }: CommandResult): Error {
  const known = CAUSES.find(([pattern]) => pattern.test(stderr))?.[1];
  const said = errorLineOf(stderr).replace(/^\w+: /, "") || `it ended with status ${status}`;
  return new Error(known ?? `git could not use the repository (${said}). Run \`git status\` there`);
}
