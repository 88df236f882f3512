import { Repository } from "./repository";

export interface Diff {
  patch: string;
  truncated: boolean;
}

export interface SnapshotRef {
  repository: string;
  ref: string;
}

export const MAX_PATCH_CHARACTERS = 200_000;

/** Plumbing is used throughout, because `git diff` refreshes the index. */
const PLAIN_PATCH = ["--patch", "--no-ext-diff", "--no-textconv"];

export function shortened(patch: string): Diff {
  return { patch: patch.slice(0, MAX_PATCH_CHARACTERS), truncated: patch.length > MAX_PATCH_CHARACTERS };
}

/** Uncommitted changes to tracked files. */
export async function diffWorkingTree(directory: string): Promise<Diff | null> {
  const repository = await Repository.open(directory);
  if (!repository || !(await repository.resolve("HEAD"))) return null;
  return shortened(
    await repository.git(["diff-index", ...PLAIN_PATCH, "--ignore-submodules=dirty", "HEAD", "--"]),
  );
}

export async function openSnapshot({ repository: root, ref }: SnapshotRef): Promise<Repository> {
  const repository = await Repository.open(root);
  if (repository && (await repository.resolve(ref))) return repository;
  throw new Error(`The rescue snapshot is no longer in ${root}.`);
}

function snapshotDiffArguments({ ref }: SnapshotRef): string[] {
  return ["diff-tree", ...PLAIN_PATCH, "--root", "--no-commit-id", ref];
}

/** What was uncommitted when the snapshot was taken. */
export async function diffSnapshot(snapshot: SnapshotRef): Promise<Diff> {
  return shortened(await (await openSnapshot(snapshot)).git(snapshotDiffArguments(snapshot)));
}

/** The same, whole and byte for byte. */
export async function snapshotPatch(snapshot: SnapshotRef): Promise<Buffer> {
  const repository = await openSnapshot(snapshot);
  return Buffer.from(
    await repository.git([...snapshotDiffArguments(snapshot), "--binary"], { encoding: "latin1" }),
    "latin1",
  );
}
