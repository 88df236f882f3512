import { MAX_FILE_BYTES } from "./local-machine";
import { complaintIn, inBatches, type PathKind } from "./machine";
import type { Repository } from "./repository";
import type { LeftOutPath } from "./saved";
import type { ChangedFile } from "./status";

// Paths hold one character per byte.

const ADD = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];

/** Git passes over such a path with a remark, and still exits with 0. */
const RESERVED_NAME = /(^|[/\\])(\.git|git~1)[. ]*($|[/\\:])/i;
const RESERVED = "git reserves that name";

const OBSTACLES: Partial<Record<PathKind, string>> = {
  large: `larger than ${MAX_FILE_BYTES / 2 ** 20} MB`,
  unreadable: "it cannot be read",
};

/** Past this many, the fault is not in single files, and finding each would take hours. */
const MOST_REFUSALS = 200;

/** Adds all that git will take. One bad path fails a whole call, so a failed batch is halved until it is found. */
async function addAll(index: Repository, paths: string[]): Promise<LeftOutPath[]> {
  const refused: LeftOutPath[] = [];
  let unfiltered: Repository | undefined;
  const whyNot = async (repository: Repository, batch: string[]): Promise<string | null> => {
    const { status, stderr } = await repository.attempt(ADD, { input: `${batch.join("\0")}\0` });
    if (status !== 0) return `git refused it: ${complaintIn(stderr).replace(/^\w+: /, "")}`;
    return /^Ignoring path /m.test(stderr) ? RESERVED : null;
  };
  const add = async (batch: string[]): Promise<void> => {
    if (!unfiltered && !(await whyNot(index, batch))) return;
    // A file that a filter fails on is better kept as it is than not at all.
    unfiltered ??= await index.withoutFilters();
    const reason = await whyNot(unfiltered, batch);
    if (!reason) return;
    if (batch.length > 1 && refused.length < MOST_REFUSALS) {
      await add(batch.slice(0, batch.length >> 1));
      await add(batch.slice(batch.length >> 1));
    } else for (const path of batch) refused.push({ path, reason });
  };
  for (const batch of inBatches(paths, index.machine.maxInputBytes)) await add(batch);
  return refused;
}

/** Commits HEAD's files, as `change` alters them, to a ref. The repository's own index is not used. */
function commitOnHead<Result>(
  repository: Repository,
  ref: string,
  change: (index: Repository) => Promise<Result>,
): Promise<Result> {
  return repository.withOwnIndex(async (index) => {
    const head = await index.resolve("HEAD");
    await index.git(["read-tree", head ?? "--empty"]);
    const result = await change(index);
    // Git filters a file again if it changed within the last second.
    const tree = await index
      .git(["write-tree"])
      .catch(async () => (await index.withoutFilters()).git(["write-tree"]));
    const parent = head ? ["-p", head] : [];
    const commit = await index.git(["commit-tree", tree.trim(), ...parent, "-m", "Curfew rescue snapshot"]);
    await index.git(["update-ref", ref, commit.trim()]);
    return result;
  });
}

/** Commits the changed files as they are on disk. Returns those that it left out. */
export async function commitFiles(
  repository: Repository,
  files: ChangedFile[],
  ref: string,
): Promise<LeftOutPath[]> {
  const deleted = files.filter(({ change }) => change === "deleted").map(({ path }) => path);
  const others = files.filter(({ change }) => change !== "deleted").map(({ path }) => path);
  const kinds = await repository.kindsOf(others);
  const leftOut: LeftOutPath[] = [];
  const included: string[] = [];
  for (const [index, path] of others.entries()) {
    const reason = RESERVED_NAME.test(path) ? RESERVED : OBSTACLES[kinds[index] ?? "missing"];
    if (reason) leftOut.push({ path, reason });
    else included.push(path);
  }
  // What a filter such as LFS stores aside would stay behind on another machine.
  const source = repository.machine.isRemote ? await repository.withoutFilters() : repository;
  return commitOnHead(source, ref, async (index) => {
    // By name alone, because a folder or a link may have taken a deleted file's place.
    await index.feed(["update-index", "--force-remove", "-z", "--stdin"], deleted);
    return leftOut.concat(await addAll(index, included));
  });
}

/** Commits versions of files that are already in the repository's store. */
export function commitEntries(repository: Repository, entries: string[], ref: string): Promise<void> {
  return commitOnHead(repository, ref, (index) =>
    index.feed(["update-index", "-z", "--index-info"], entries),
  );
}
