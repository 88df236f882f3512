import { Repository } from "./repository";

export interface Diff {
  patch: string;
  truncated: boolean;
}

const MAX_PATCH_CHARACTERS = 200_000;

/** Uncommitted changes to tracked files. Plumbing is used because `git diff` refreshes the index. */
export async function diffWorkingTree(directory: string): Promise<Diff | null> {
  const repository = await Repository.open(directory);
  if (!repository || !(await repository.resolve("HEAD"))) return null;
  const patch = await repository.git([
    "diff-index",
    "--patch",
    "--no-ext-diff",
    "--no-textconv",
    "--ignore-submodules=dirty",
    "HEAD",
    "--",
  ]);
  return { patch: patch.slice(0, MAX_PATCH_CHARACTERS), truncated: patch.length > MAX_PATCH_CHARACTERS };
}
