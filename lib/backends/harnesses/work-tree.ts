import fs from "node:fs";
import path from "node:path";
import { headOf } from "./transcripts";

// These run for every agent at every observation, so they do not start git.

export function workTreeOf(directory: string): string | null {
  if (fs.existsSync(path.join(directory, ".git"))) return directory;
  return path.dirname(directory) === directory ? null : workTreeOf(path.dirname(directory));
}

/** One that `git worktree add` made, as opposed to a repository's own or a submodule's. */
export function isLinkedWorkTree(tree: string | null): boolean {
  return tree !== null && /^gitdir: .*\/worktrees\/[^/]+\s*$/.test(headOf(path.join(tree, ".git")));
}
