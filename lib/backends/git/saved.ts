import { unique } from "@/lib/util/collections";
import type { Machine } from "./machine";
import { Repository } from "./repository";

export interface SnapshotRef {
  repository: string;
  ref: string;
}

export interface NestedSnapshot extends SnapshotRef {
  /** From the top, with a slash at its end. */
  path: string;
}

export interface StoredSnapshot extends SnapshotRef {
  nested?: NestedSnapshot[];
}

export interface LeftOutPath {
  path: string;
  reason: string;
}

/** One repository's share of a snapshot. */
export interface Part {
  /** Empty for the top, and otherwise with a slash at its end. From the top, unless it lies outside. */
  path: string;
  repository: Repository;
  ref: string;
}

export interface Saved {
  /** The outermost comes first. */
  parts: Part[];
  /** Nested repositories that no longer hold their share, as after the folder was deleted. */
  lost: string[];
}

async function holder(root: string, ref: string, machine?: Machine): Promise<Repository | null> {
  const repository = await Repository.open(root, undefined, machine && { machine });
  return repository && (await repository.resolve(ref)) ? repository : null;
}

/** Finds a snapshot that was taken earlier. */
export async function openSnapshot(
  { repository: root, ref, nested = [] }: StoredSnapshot,
  machine?: Machine,
): Promise<Saved> {
  const top = await holder(root, ref, machine);
  if (!top) throw new Error(`The rescue snapshot is no longer in ${root}.`);
  const saved: Saved = { parts: [{ path: "", repository: top, ref }], lost: [] };
  for (const { path, repository: place, ref: own } of nested) {
    // A linked work tree's snapshot outlives its folder.
    const repository =
      (await holder(place, own, machine).catch(() => null)) ??
      (own === ref ? null : await holder(root, own, machine));
    if (repository) saved.parts.push({ path, repository, ref: own });
    else saved.lost.push(path);
  }
  return saved;
}

/** In each repository that holds a share. It never moves a branch that exists. */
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
