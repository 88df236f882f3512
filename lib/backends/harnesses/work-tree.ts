import fs from "node:fs";
import path from "node:path";
import { headOf } from "./transcripts";

// These run for every agent at every observation, so they do not start git.

export function workTreeOf(directory: string): string | null {
  if (fs.existsSync(path.join(directory, ".git"))) return directory;
  return path.dirname(directory) === directory ? null : workTreeOf(path.dirname(directory));
}

export interface Checkout {
  /** The same for all of a repository's work trees: its main one, or the repository itself if it is bare. */
  repository: string;
  branch: string | null;
}

export function checkoutOf(directory: string): Checkout | null {
  const tree = workTreeOf(directory);
  if (!tree) return null;
  const [, linked] = headOf(path.join(tree, ".git")).match(/^gitdir: (.*\S)/) ?? [];
  const gitFolder = path.resolve(tree, linked ?? ".git");
  const [, common] = gitFolder.match(/^(.*?)(?:\/\.git|\/\.bare)?\/worktrees\/[^/]+$/) ?? [];
  // A repository in the reftable format keeps a placeholder here.
  const [, branch] =
    headOf(path.join(gitFolder, "HEAD")).match(/^ref: refs\/heads\/(?!\.invalid)(.*\S)/) ?? [];
  return { repository: common ?? tree, branch: branch ?? null };
}

/** One that `git worktree add` made, as opposed to a repository's own or a submodule's. */
export function isLinkedWorkTree(tree: string | null): boolean {
  return tree !== null && /^gitdir: .*\/worktrees\/[^/]+\s*$/.test(headOf(path.join(tree, ".git")));
}
