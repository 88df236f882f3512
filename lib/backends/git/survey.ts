import { unique } from "@/lib/util/collections";
import { decodeUtf8 } from "./file-names";
import { hiddenChanges, SUBMODULE_MODE, unwatchedEntries } from "./index-entries";
import { leavesWorkTree } from "./location";
import type { Repository } from "./repository";
import { readStatus, type Status } from "./status";

/** All that is uncommitted in one work tree, whether or not `git status` shows it. */
export interface Survey extends Pick<Status, "branch" | "files" | "onlyStaged"> {
  /** Repositories that the status says nothing about: submodules, and those in ignored folders. */
  nested: string[];
  /** Folders that may hold work, and that git does not look into. */
  closed: { path: string; reason: string }[];
}

/** Linked work trees in ignored folders are mostly other agents', so they count only if `withWorkTrees` is set. */
export async function survey(repository: Repository, withWorkTrees: boolean): Promise<Survey> {
  const [status, entries] = await Promise.all([readStatus(repository), unwatchedEntries(repository)]);
  if ([...status.files, ...entries].some(({ path }) => leavesWorkTree(path)))
    throw new Error("its index names a path outside its work tree");
  const hidden = await hiddenChanges(repository, entries);
  const hiddenPaths = new Set(hidden.map(({ path }) => path));
  const closed = status.unreadableFolders.map((path) => ({ path, reason: "it cannot be read" }));

  // Only below the agent's directory: a repository of dotfiles ignores the whole home.
  const ignored = status.ignoredFolders.filter((path) =>
    decodeUtf8(path).startsWith(repository.location.prefix),
  );
  // A linked work tree's `.git` is a file.
  const marker = withWorkTrees ? ".git" : ".git/HEAD";
  const nested = await repository.limited((limit) =>
    repository.machine.foldersWith(repository.root, marker, ignored, limit),
  );

  const submodules = unique(entries.filter(({ mode }) => mode === SUBMODULE_MODE).map(({ path }) => path));
  const kinds = await repository.kindsOf(submodules.flatMap((path) => [path, `${path}/.git`]));
  for (const [index, path] of submodules.entries()) {
    const [folder, gitEntry] = kinds.slice(2 * index);
    if (folder !== "folder" && folder !== "unreadable") continue;
    if (gitEntry !== "missing") nested.push(`${path}/`);
    else closed.push({ path: `${path}/`, reason: "it is in a submodule that is not checked out" });
  }
  return {
    branch: status.branch,
    files: status.files.filter(({ path }) => !hiddenPaths.has(path)).concat(hidden),
    onlyStaged: status.onlyStaged,
    nested,
    closed,
  };
}
