import { errorLineOf } from "../failure";
import { inBatches, type PathKind } from "../machine";
import { MAX_FILE_BYTES } from "../machines/local-machine";
import type { Repository } from "../repository";
import type { ChangedFile } from "../status";
import type { LeftOutPath } from "./saved";

// The paths on stdin are latin1: one character per byte.

const ADD = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];

/** Git skips such a path with a warning, and still exits with 0. */
const RESERVED_NAME = /(^|[/\\])(\.git|git~1)[. ]*($|[/\\:])/i;
const RESERVED = "git reserves that name";

const OBSTACLES: Partial<Record<PathKind, string>> = {
  large: `larger than ${MAX_FILE_BYTES / 2 ** 20} MB`,
  unreadable: "it cannot be read",
};

/** Past this many, the problem is not in single files, and finding each one would take hours. */
const MAX_REFUSALS = 200;

/** Adds every path that git accepts. One bad path fails the whole call, so a failed batch is bisected. */
async function addAll(index: Repository, paths: string[]): Promise<LeftOutPath[]> {
  const refused: LeftOutPath[] = [];
  let unfiltered: Repository | undefined;
  const whyNot = async (repository: Repository, batch: string[]): Promise<string | null> => {
    const { status, stderr } = await repository.attempt(ADD, { input: `${batch.join("\0")}\0` });
    if (status !== 0) return `git refused it: ${errorLineOf(stderr).replace(/^\w+: /, "")}`;
    return /^Ignoring path /m.test(stderr) ? RESERVED : null;
  };
  const add = async (batch: string[]): Promise<void> => {
    if (!unfiltered && !(await whyNot(index, batch))) return;
    // A file that a filter fails on is better kept as it is than not at all.
    unfiltered ??= await index.withoutFilters();
    const reason = await whyNot(unfiltered, batch);
    if (!reason) return;
    if (batch.length > 1 && refused.length < MAX_REFUSALS) {
      await add(batch.slice(0, batch.length >> 1));
      await add(batch.slice(batch.length >> 1));
    } else for (const path of batch) refused.push({ path, reason });
  };
  for (const batch of inBatches(paths, index.machine.maxInputBytes)) await add(batch);
  return refused;
}

export const SNAPSHOT_SUBJECT = "Curfew rescue snapshot";

interface Committed {
  commit: string;
  /** Nothing differed from HEAD, so the ref points at HEAD itself, and its commit's changes are not the snapshot's. */
  isClean: boolean;
}

async function pointAt(repository: Repository, ref: string, committed: Committed): Promise<Committed> {
  await repository.git(["update-ref", ref, committed.commit]);
  return committed;
}

/** Commits HEAD's tree, as edited by `change`, to `ref`. Uses a temporary index, never the repository's. */
async function commitOnHead(
  repository: Repository,
  ref: string,
  change: ((index: Repository) => Promise<void>) | null,
): Promise<Committed> {
  // Prints nothing before the first commit.
  const listing = await repository.git(["rev-list", "-1", "--format=%T", "--ignore-missing", "HEAD", "--"]);
  const [, head, headTree] = listing.split(/\s/);
  if (head && !change) return pointAt(repository, ref, { commit: head, isClean: true });
  return repository.withTemporaryIndex(async (index) => {
    await index.git(["read-tree", head ?? "--empty"]);
    await change?.(index);
    // Git filters a file again if it changed within the last second.
    const tree = await index
      .git(["write-tree"])
      .catch(async () => (await index.withoutFilters()).git(["write-tree"]));
    // A change that was staged and then undone on disk leaves the same tree.
    if (head && tree.trim() === headTree) return pointAt(index, ref, { commit: head, isClean: true });
    const parent = head ? ["-p", head] : [];
    const commit = await index.git(["commit-tree", tree.trim(), ...parent, "-m", SNAPSHOT_SUBJECT]);
    return pointAt(index, ref, { commit: commit.trim(), isClean: false });
  });
}

/** Commits the changed files as they are on disk, and names those that it left out. */
export async function commitFiles(
  repository: Repository,
  files: ChangedFile[],
  ref: string,
): Promise<Committed & { leftOut: LeftOutPath[] }> {
  const deleted = files.filter(({ change }) => change === "deleted").map(({ path }) => path);
  const others = files.filter(({ change }) => change !== "deleted").map(({ path }) => path);
  const kinds = await repository.kindsOf(others);
  let leftOut: LeftOutPath[] = [];
  const included: string[] = [];
  for (const [index, path] of others.entries()) {
    const reason = RESERVED_NAME.test(path) ? RESERVED : OBSTACLES[kinds[index] ?? "missing"];
    if (reason) leftOut.push({ path, reason });
    else included.push(path);
  }
  // On a remote machine, whatever a filter such as LFS stores outside git would not be copied out.
  const source = repository.machine.isRemote ? await repository.withoutFilters() : repository;
  const change = async (index: Repository): Promise<void> => {
    // Removed by name, because a folder or a link may have taken a deleted file's place.
    await index.feed(["update-index", "--force-remove", "-z", "--stdin"], deleted);
    leftOut = leftOut.concat(await addAll(index, included));
  };
  const committed = await commitOnHead(source, ref, deleted.length + included.length > 0 ? change : null);
  return { ...committed, leftOut };
}

/** Commits index entries whose contents are already in the object store. */
export function commitEntries(repository: Repository, entries: string[], ref: string): Promise<Committed> {
  return commitOnHead(repository, ref, (index) =>
    index.feed(["update-index", "-z", "--index-info"], entries),
  );
}
