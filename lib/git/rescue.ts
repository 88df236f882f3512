import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Repository } from "./repository";
import { readStatus } from "./work";

export interface RescueSnapshot {
  repository: string;
  ref: string;
  /** Paths that are not in the snapshot, each with the reason. They are still on disk. */
  leftOut: string[];
}

const MAX_FILE_BYTES = 50 * 2 ** 20;

const IDENTITY = {
  GIT_AUTHOR_NAME: "Curfew",
  GIT_AUTHOR_EMAIL: "curfew@localhost",
  GIT_COMMITTER_NAME: "Curfew",
  GIT_COMMITTER_EMAIL: "curfew@localhost",
};

function whyLeftOut(file: string): string | null {
  let stats: fs.Stats;
  try {
    stats = fs.lstatSync(file);
  } catch {
    // A deleted file, which the snapshot records as deleted.
    return null;
  }
  if (stats.isDirectory() && fs.existsSync(path.join(file, ".git"))) return "a repository of its own";
  return stats.size > MAX_FILE_BYTES ? `larger than ${MAX_FILE_BYTES / 2 ** 20} MB` : null;
}

/** Writes the working tree as a tree object, through an index of its own. */
async function writeWorkingTree(
  repository: Repository,
  head: string | null,
): Promise<{ tree: string; leftOut: string[] }> {
  const { files } = await readStatus(repository);
  const leftOut: string[] = [];
  const included: string[] = [];
  for (const file of files) {
    const reason = whyLeftOut(path.join(repository.root, file.path));
    if (reason) leftOut.push(`${file.path} (${reason})`);
    else included.push(file.path);
  }

  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "curfew-index-"));
  try {
    const env = { GIT_INDEX_FILE: path.join(folder, "index") };
    await repository.git(["read-tree", head ?? "--empty"], { env });
    await repository.git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], {
      env,
      input: included.map((file) => `${file}\0`).join(""),
    });
    return { tree: (await repository.git(["write-tree"], { env })).trim(), leftOut };
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

/**
 * Commits the whole working tree under `refs/curfew/rescue/`, leaving the index, HEAD, branches and
 * stash as they are. Returns null where there is no repository.
 */
export async function takeRescueSnapshot(
  directory: string,
  name: string,
  abort?: AbortSignal,
): Promise<RescueSnapshot | null> {
  const repository = await Repository.open(directory, abort);
  if (!repository) return null;
  const head = await repository.resolve("HEAD");
  const { tree, leftOut } = await writeWorkingTree(repository, head);
  const parents = head ? ["-p", head] : [];
  const commit = await repository.git(["commit-tree", tree, ...parents, "-m", "Curfew rescue snapshot"], {
    env: IDENTITY,
  });
  const ref = `refs/curfew/rescue/${name}`;
  await repository.git(["update-ref", ref, commit.trim()], { env: IDENTITY });
  return { repository: repository.root, ref, leftOut };
}
