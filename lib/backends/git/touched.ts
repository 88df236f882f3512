// Tells from a few file times whether uncommitted work may have gone, so that waiting for a commit starts no git.

import fs from "node:fs";
import path from "node:path";
import { gitDirectoryOf } from "./machines/local-search";
import type { RepositoryWork } from "./work";

/** A file's time comes from a coarser clock than `Date.now`. */
const CLOCK_SLACK_MS = 50;

/** The work is at risk until every file is settled, so a few stand for all. */
const SAMPLE = 3;

/** For a file that is missing, its folder shows when it went. */
function changedAt(file: string): number {
  return fs.lstatSync(file, { throwIfNoEntry: false })?.ctimeMs ?? changedAt(path.dirname(file));
}

/** The root and each folder on the way to a file. Any of them may be a repository of its own. */
function foldersAbove(root: string, file: string): string[] {
  const names = file.split("/");
  return names.map((_, depth) => path.join(root, ...names.slice(0, depth)));
}

/**
 * True if git has written to the repository since then, or the changed files have all been written or removed. It can
 * miss a rarer way to a clean tree, such as a new rule in .gitignore, so it only says when to check sooner.
 */
export function wasTouchedSince({ root, files }: RepositoryWork, sinceMs: number): boolean {
  const isNewer = (file: string | null): boolean =>
    file !== null && changedAt(file) >= sinceMs - CLOCK_SLACK_MS;
  const sample = files.slice(0, SAMPLE).map((file) => file.path);
  try {
    // A commit, a stash and the end of a merge each make and remove a lock file in the git directory.
    if (
      foldersAbove(root, sample[0] ?? "")
        .map(gitDirectoryOf)
        .some(isNewer)
    )
      return true;
    return sample.length > 0 && sample.every((file) => isNewer(path.join(root, file)));
  } catch {
    return true;
  }
}
