import { decodeUtf8 } from "../file-names";
import type { Repository } from "../repository";
import {
  ASIDE_FOLDER,
  asideFolderOf,
  type Drift,
  type PartDrift,
  stageEntries,
  type TreeEntry,
  thoseUnlike,
} from "./drift";

interface PutBack {
  putBack: number;
  setAside: number;
  failed: string[];
}

/** Git LFS would fetch what it lacks from whichever server the agent's `.lfsconfig` names, or give up on the rest. */
const NO_LFS_SERVER = ["-c", "lfs.url=file:///dev/null", "-c", "lfs.skipDownloadErrors=true"];

type Entries = [path: string, TreeEntry][];

/**
 * Without `--force`, git creates each file anew or not at all, and follows no link on the way to it. So a file that
 * has appeared since the comparison is safe too. The index is a temporary one.
 */
async function create(repository: Repository, entries: Entries): Promise<void> {
  if (entries.length === 0) return;
  await repository.withTemporaryIndex(async (index) => {
    await stageEntries(index, entries);
    const checkOut = [...NO_LFS_SERVER, "checkout-index", "--all", "--quiet"];
    // Git stops at a file that a filter fails on. Such a file was saved as it was.
    if ((await index.attempt(checkOut)).status !== 0) await (await index.withoutFilters()).attempt(checkOut);
  });
}

/** Keeps the aside folder out of commits and later snapshots. */
async function ignoreAsideFolder(repository: Repository): Promise<void> {
  const id = await repository.git(["hash-object", "-w", "--stdin"], { input: "*\n" });
  await create(repository, [[`${ASIDE_FOLDER}/.gitignore`, { mode: "100644", id: id.trim() }]]);
}

async function putPartBack(
  { repository, ref, path: prefix, files }: PartDrift,
  result: PutBack,
): Promise<void> {
  const write = async (state: "missing" | "changed", folder: string): Promise<number> => {
    const entries = files.flatMap(
      (file): Entries => (file.state === state && file.entry ? [[folder + file.path, file.entry]] : []),
    );
    await create(repository, entries);
    const failed = await thoseUnlike(repository, entries);
    for (const file of failed) result.failed.push(prefix + decodeUtf8(file.slice(folder.length)));
    return entries.length - failed.size;
  };
  result.putBack += await write("missing", "");
  if (files.some(({ state }) => state === "changed")) await ignoreAsideFolder(repository);
  result.setAside += await write("changed", asideFolderOf(ref));
}

/** Writes the missing files to their places, and the changed ones to the aside folder. Each is then read back. */
export async function putBack({ parts }: Drift): Promise<PutBack> {
  const result: PutBack = { putBack: 0, setAside: 0, failed: [] };
  for (const part of parts) await putPartBack(part, result);
  return result;
}
