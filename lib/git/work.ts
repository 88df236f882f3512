import fs from "node:fs";
import path from "node:path";
import { messageOf } from "@/lib/errors";
import { listSome, plural } from "@/lib/util/format";
import { Repository } from "./repository";
import { type ChangedFile, readable, readStatus, type Status, submodulesOf } from "./status";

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

/** With the files of submodules, by their path from the top. */
async function changesIn(repository: Repository): Promise<Status> {
  const { branch, files } = await readStatus(repository);
  const all = files.map((file) => ({ ...file, path: readable(file.path) }));
  for (const submodule of await submodulesOf(repository)) {
    const prefix = path.relative(repository.root, submodule.root);
    all.push(
      ...(await readStatus(submodule)).files.map((file) => ({
        ...file,
        path: path.join(prefix, readable(file.path)),
      })),
    );
  }
  return { branch, files: all };
}

async function countUnpushed(repository: Repository): Promise<number | null> {
  if ((await repository.git(["remote"])) === "") return null;
  const { status, stdout } = await repository.attempt([
    "rev-list",
    "--count",
    "HEAD",
    "--not",
    "--remotes",
    "--",
  ]);
  // It fails where there is no commit yet.
  return status === 0 ? Number(stdout) : 0;
}

type Findings = Pick<RepositoryWork, "root" | "branch" | "files" | "unpushed"> & {
  hasMarker(marker: string): boolean;
};

export function describeRepository({ files, hasMarker, ...rest }: Findings): RepositoryWork {
  return {
    state: "repository",
    ...rest,
    files: files.slice(0, MAX_LISTED_FILES),
    fileCount: files.length,
    underWay: UNDER_WAY.find(([marker]) => hasMarker(marker))?.[1] ?? null,
  };
}

/** What would be at risk in a directory. It never throws, unless aborted: not knowing is a result. */
export async function checkWork(directory: string, abort?: AbortSignal): Promise<Work> {
  try {
    const repository = await Repository.open(directory, abort);
    if (!repository) return { state: "no-repository" };
    const [{ branch, files }, unpushed] = await Promise.all([
      changesIn(repository),
      countUnpushed(repository),
    ]);
    const hasMarker = (marker: string): boolean => fs.existsSync(path.join(repository.gitDirectory, marker));
    return describeRepository({ root: repository.root, branch, files, unpushed, hasMarker });
  } catch (error) {
    abort?.throwIfAborted();
    return { state: "unreadable", cause: messageOf(error) };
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
