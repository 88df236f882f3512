import { messageOf } from "@/lib/util/errors";
import { listSome, plural } from "@/lib/util/format";
import { decodeUtf8 } from "./file-names";
import { type Access, Repository } from "./repository";
import type { ChangedFile, Status } from "./status";
import { survey } from "./survey";

export interface RepositoryWork {
  state: "repository";
  root: string;
  /** Null on a detached HEAD. */
  branch: string | null;
  /** The first of `fileCount` files with uncommitted changes. */
  files: ChangedFile[];
  fileCount: number;
  /** Commits that are on no remote; null where the repository has no remote. */
  unpushed: number | null;
  /** A merge, rebase or the like that is under way. */
  underWay: string | null;
}

export type Work = RepositoryWork | { state: "no-repository" } | { state: "unreadable"; cause: string };

const MAX_LISTED_FILES = 200;

const UNDER_WAY: [marker: string, name: string][] = [
  ["rebase-merge", "rebase"],
  ["rebase-apply", "rebase"],
  ["MERGE_HEAD", "merge"],
  ["CHERRY_PICK_HEAD", "cherry-pick"],
  ["REVERT_HEAD", "revert"],
];

/** Includes nested repositories' files, by their path from the top. An unreadable folder counts as a change. */
async function changesIn(repository: Repository): Promise<Pick<Status, "branch" | "files">> {
  const { branch, files, nested, closed } = await survey(repository, repository.machine.isRemote);
  let all = files
    .concat(closed.map(({ path }) => ({ path, change: "untracked" })))
    .map((file) => ({ ...file, path: decodeUtf8(file.path) }));
  for (const folder of nested) {
    const inside = await repository
      .openNested(folder)
      .then(changesIn)
      .catch((): Pick<Status, "files"> => {
        repository.abort?.throwIfAborted();
        return { files: [{ path: "", change: "untracked" }] };
      });
    all = all.concat(inside.files.map((file) => ({ ...file, path: decodeUtf8(folder) + file.path })));
  }
  return { branch, files: all };
}

/** A remote disk may be destroyed, so there every branch counts, even if the repository has no git remote. */
async function countUnpushed(repository: Repository): Promise<number | null> {
  const { isRemote } = repository.machine;
  if (!isRemote && !repository.location.hasRemote) return null;
  const tips = isRemote ? ["--branches", "HEAD"] : ["HEAD"];
  const { status, stdout } = await repository.attempt([
    "rev-list",
    "--count",
    ...tips,
    "--not",
    "--remotes",
    "--",
  ]);
  // It fails where there is no commit yet.
  return status === 0 ? Number(stdout) : 0;
}

/** What would be at risk in a directory. Throws only when aborted: a failed check is the result "unreadable". */
export async function checkWork(
  directory: string,
  abort?: AbortSignal,
  access?: Partial<Access>,
): Promise<Work> {
  try {
    const repository = await Repository.open(directory, abort, access);
    if (!repository) return { state: "no-repository" };
    const [{ branch, files }, unpushed] = await Promise.all([
      changesIn(repository),
      countUnpushed(repository),
    ]);
    const { root, markers } = repository.location;
    return {
      state: "repository",
      root,
      branch,
      unpushed,
      files: files.slice(0, MAX_LISTED_FILES),
      fileCount: files.length,
      underWay: UNDER_WAY.find(([marker]) => markers.includes(marker))?.[1] ?? null,
    };
  } catch (error) {
    abort?.throwIfAborted();
    return { state: "unreadable", cause: messageOf(error).replace(/\.$/, "") };
  }
}

/** Why a graceful kill should wait, or null if nothing is at risk. */
export function describeRisk(work: Work, { diskDies = false } = {}): string | null {
  if (work.state === "no-repository") return null;
  if (work.state === "unreadable") return `Its work could not be checked (${work.cause}).`;
  const shown = work.files.slice(0, 5).map((file) => file.path);
  const more = work.fileCount > shown.length ? ` and ${work.fileCount - shown.length} more` : "";
  const risks = [
    work.underWay && `A ${work.underWay} is under way.`,
    work.fileCount > 0 && `${plural(work.fileCount, "uncommitted file")}: ${listSome(shown)}${more}.`,
    diskDies && work.unpushed && `${plural(work.unpushed, "commit")} not pushed.`,
  ];
  return risks.filter(Boolean).join(" ") || null;
}
