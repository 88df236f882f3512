import { unique } from "@/lib/util/collections";
import type { Machine } from "../machine";
import { Repository } from "../repository";

export interface SnapshotRef {
  repository: string;
  ref: string;
  /** The ref points at what was HEAD. Otherwise, and in earlier releases, at a commit of Curfew's on top of that. */
  isClean?: boolean;
}

/** One ref of a snapshot as Curfew left it, on the machine where the agent worked. */
export interface WrittenRef {
  repository: string;
  /** Where a linked work tree's refs can be reached once it has been removed. */
  mainTree?: string;
  ref: string;
  commit: string;
}

export interface NestedSnapshot extends SnapshotRef {
  /** Relative to the top repository, ending in a slash. */
  path: string;
}

export interface StoredSnapshot extends SnapshotRef {
  nested?: NestedSnapshot[];
}

export interface LeftOutPath {
  path: string;
  reason: string;
}

/** What a snapshot saved of one repository. */
export interface Part extends Pick<SnapshotRef, "isClean"> {
  /** Empty for the top repository. Otherwise it ends in a slash, and is absolute only if it lies outside the top. */
  path: string;
  repository: Repository;
  ref: string;
}

interface Saved {
  /** The outermost comes first. */
  parts: Part[];
  /** Nested repositories that no longer hold their part, as after the folder was deleted. */
  lost: string[];
}

/** What `git diff-tree` must compare to give a part's uncommitted work. A clean part's commit is the user's own. */
export function changesOf({ ref, isClean }: Pick<Part, "ref" | "isClean">): string[] {
  return isClean ? [ref, ref] : ["--root", "--no-commit-id", ref];
}

async function openIfHasRef(root: string, ref: string, machine?: Machine): Promise<Repository | null> {
  const repository = await Repository.open(root, undefined, machine && { machine });
  return repository && (await repository.resolve(ref)) ? repository : null;
}

/** Finds a snapshot that was taken earlier. */
export async function openSnapshot(
  { repository: root, ref, isClean, nested = [] }: StoredSnapshot,
  machine?: Machine,
): Promise<Saved> {
  const top = await openIfHasRef(root, ref, machine);
  if (!top) throw new Error(`The rescue snapshot is no longer in ${root}.`);
  const saved: Saved = { parts: [{ path: "", repository: top, ref, isClean }], lost: [] };
  for (const { path, repository: place, ref: own, isClean } of nested) {
    // A linked work tree's snapshot outlives its folder.
    const repository =
      (await openIfHasRef(place, own, machine).catch(() => null)) ??
      (own === ref ? null : await openIfHasRef(root, own, machine));
    if (repository) saved.parts.push({ path, repository, ref: own, isClean });
    else saved.lost.push(path);
  }
  return saved;
}

/** Makes the branch in each repository that holds a part. It never moves an existing branch. */
export async function branchFromSnapshot(
  snapshot: StoredSnapshot,
  branch: string,
  machine?: Machine,
): Promise<void> {
  const { parts } = await openSnapshot(snapshot, machine);
  // Work trees of one repository differ by the end of their ref.
  const branches = parts.map((part) => ({ ...part, name: branch + part.ref.slice(snapshot.ref.length) }));
  const taken: string[] = [];
  for (const { repository, name } of branches.slice(1))
    if (await repository.resolve(`refs/heads/${name}`)) taken.push(repository.root);
  if (taken.length > 0)
    throw new Error(`A branch named ${branch} already exists in ${unique(taken).join(", ")}.`);
  for (const { repository, name, ref } of branches)
    await repository.git(["branch", "--no-track", "--", name, ref]);
}
