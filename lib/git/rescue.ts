import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { openSnapshot, type SnapshotRef } from "./diff";
import { Repository } from "./repository";
import { type ChangedFile, readable, readStatus, submodulesOf } from "./status";

export interface RescueSnapshot extends SnapshotRef {
  /** Paths that are not in the snapshot, each with the reason. They are still on disk. */
  leftOut: string[];
  /** Submodules with changes of their own, each of which got a snapshot under the same ref. */
  submodules: string[];
  /** The file that it was copied out in, with every branch, if the directory is not on this machine. */
  bundle?: string;
}

const MAX_FILE_BYTES = 50 * 2 ** 20;

const IDENTITY = {
  GIT_AUTHOR_NAME: "Curfew",
  GIT_AUTHOR_EMAIL: "curfew@localhost",
  GIT_COMMITTER_NAME: "Curfew",
  GIT_COMMITTER_EMAIL: "curfew@localhost",
};

function whyLeftOut(root: string, { path: bytes, change }: ChangedFile): string | null {
  // A folder that git lists whole is a repository that is no submodule.
  if (change === "untracked" && bytes.endsWith("/")) return "a repository of its own";
  try {
    const { size } = fs.lstatSync(Buffer.concat([Buffer.from(`${root}/`), Buffer.from(bytes, "latin1")]));
    return size > MAX_FILE_BYTES ? `larger than ${MAX_FILE_BYTES / 2 ** 20} MB` : null;
  } catch {
    // A deleted file, which the snapshot records as deleted.
    return null;
  }
}

/** Commits the working tree through an index of its own. Returns the paths that it left out. */
async function commitWorkingTree(
  repository: Repository,
  files: ChangedFile[],
  ref: string,
): Promise<string[]> {
  const leftOut: string[] = [];
  let included = "";
  for (const file of files) {
    const reason = whyLeftOut(repository.root, file);
    if (reason) leftOut.push(`${readable(file.path)} (${reason})`);
    else included += `${file.path}\0`;
  }

  const head = await repository.resolve("HEAD");
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "curfew-index-"));
  try {
    const env = { ...IDENTITY, GIT_INDEX_FILE: path.join(folder, "index") };
    await repository.git(["read-tree", head ?? "--empty"], { env });
    await repository.git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], {
      env,
      input: included,
      encoding: "latin1",
    });
    const tree = (await repository.git(["write-tree"], { env })).trim();
    const commit = await repository.git(
      ["commit-tree", tree, ...(head ? ["-p", head] : []), "-m", "Curfew rescue snapshot"],
      { env },
    );
    await repository.git(["update-ref", ref, commit.trim()], { env });
    return leftOut;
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
  const ref = `refs/curfew/rescue/${name}`;
  const leftOut = await commitWorkingTree(repository, (await readStatus(repository)).files, ref);
  const submodules: string[] = [];
  for (const submodule of await submodulesOf(repository)) {
    const { files } = await readStatus(submodule);
    if (files.length === 0) continue;
    const prefix = path.relative(repository.root, submodule.root);
    submodules.push(prefix);
    leftOut.push(...(await commitWorkingTree(submodule, files, ref)).map((file) => `${prefix}/${file}`));
  }
  return { repository: repository.root, ref, leftOut, submodules };
}

/** It never moves a branch that exists. */
export async function branchFromSnapshot(snapshot: SnapshotRef, branch: string): Promise<void> {
  await (await openSnapshot(snapshot)).git(["branch", "--no-track", "--", branch, snapshot.ref], {
    env: IDENTITY,
  });
}
