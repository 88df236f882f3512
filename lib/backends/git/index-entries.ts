import { unique } from "@/lib/util/collections";
import { unquoted } from "./file-names";
import type { Repository } from "./repository";
import type { ChangedFile } from "./status";

/** An index entry that `git status` does not compare with the disk. */
interface IndexEntry {
  path: string;
  mode: string;
  id: string;
  /** It is marked skip-worktree, so being absent is no change. */
  mayBeAbsent: boolean;
}

export const SUBMODULE_MODE = "160000";

/** In `ls-files -v`, a small letter is assume-unchanged and S is skip-worktree. */
const UNWATCHED = /^([hsS] |. 160000 )/;

/** Submodules, and files that git was told not to look at. */
export async function unwatchedEntries(repository: Repository): Promise<IndexEntry[]> {
  // Split by lines, not NULs, so that any `grep` on a remote machine can filter them.
  const listing = await repository.git(["ls-files", "-v", "--stage"], {
    encoding: "latin1",
    wanted: { lines: UNWATCHED },
  });
  const lines = listing.matchAll(new RegExp(`${UNWATCHED.source}.*`, "gm"));
  return [...lines].map(([line]) => {
    const [tag = "", mode = "", id = ""] = line.split(" ", 3);
    const path = unquoted(line.slice(line.indexOf("\t") + 1));
    return { path, mode, id, mayBeAbsent: tag.toUpperCase() === "S" };
  });
}

/** Checks from the top down, because most files missing from a sparse checkout are in a few missing folders. */
async function thoseOnDisk(repository: Repository, entries: IndexEntry[]): Promise<IndexEntry[]> {
  const found: IndexEntry[] = [];
  for (let depth = 1, open = entries; open.length > 0; depth++) {
    const topOf = ({ path }: IndexEntry): string => path.split("/", depth).join("/");
    const tops = unique(open.map(topOf));
    const kinds = await repository.kindsOf(tops);
    const present = new Set(tops.filter((_, index) => kinds[index] !== "missing"));
    open = open.filter((entry) => present.has(topOf(entry)));
    for (const entry of open) if (topOf(entry) === entry.path) found.push(entry);
    open = open.filter((entry) => topOf(entry) !== entry.path);
  }
  return found;
}

/** Finds changes hidden by assume-unchanged or skip-worktree, using a temporary index without those flags. */
export async function hiddenChanges(repository: Repository, entries: IndexEntry[]): Promise<ChangedFile[]> {
  const files = entries.filter(({ mode }) => mode !== SUBMODULE_MODE);
  const sparse = files.filter(({ mayBeAbsent }) => mayBeAbsent);
  const expected = files
    .filter(({ mayBeAbsent }) => !mayBeAbsent)
    .concat(await thoseOnDisk(repository, sparse));
  if (expected.length === 0) return [];
  return repository.withTemporaryIndex(async (unmarked) => {
    await unmarked.feed(
      ["update-index", "-z", "--index-info"],
      expected.map(({ mode, id, path }) => `${mode} ${id}\t${path}`),
    );
    const list = ["ls-files", "-z", "-t", "--modified", "--deleted"];
    const listing = await unmarked
      .git(list, { encoding: "latin1" })
      .catch(async () => (await unmarked.withoutFilters()).git(list, { encoding: "latin1" }));
    const changes = new Map<string, ChangedFile["change"]>();
    for (const line of listing.split("\0").slice(0, -1))
      if (line.startsWith("R ")) changes.set(line.slice(2), "deleted");
      else if (!changes.has(line.slice(2))) changes.set(line.slice(2), "modified");
    return [...changes].map(([path, change]) => ({ path, change }));
  });
}
