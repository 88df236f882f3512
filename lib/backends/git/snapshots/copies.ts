// Snapshots that were copied out: `AGENT_ID/NAME` and `NAME.bundle`, and `NAME-1` and so on for nested repositories.

import fs from "node:fs";
import path from "node:path";
import { groupBy, sumBy, unique } from "@/lib/util/collections";
import { errnoOf, messageOf } from "@/lib/util/errors";
import { isDirectory } from "@/lib/util/files";
import { Repository } from "../repository";
import { stashesOf } from "./copy-out";

export interface Copy {
  /** As in its refs: `AGENT_ID/NAME`. */
  snapshot: string;
  /** One repository each. The outermost comes first. */
  folders: string[];
  madeAt: Date;
}

export interface CopyContents {
  /** Why it is no longer just what Curfew copied. */
  change: string | null;
  /** The tips of its branches, stashes and detached HEADs that are on no remote. */
  unpushed: string[];
}

const COPY_NAME = /^((?:op|run)_[0-9a-f]+)(-\d+)?$/;

export function listCopies(rescues: string, agentId: string): Copy[] {
  const parent = path.join(rescues, agentId);
  const entries = isDirectory(parent) ? fs.readdirSync(parent) : [];
  const names = unique(entries.map((entry) => entry.replace(/\.bundle$/, ""))).filter((name) =>
    COPY_NAME.test(name),
  );
  return [...groupBy(names.sort(), (name) => name.replace(COPY_NAME, "$1"))].map(([name, group]) => {
    const folders = group.map((member) => path.join(parent, member));
    const dated = fs.statSync(`${folders[0]}.bundle`, { throwIfNoEntry: false }) ?? fs.statSync(parent);
    return { snapshot: `${agentId}/${name}`, folders, madeAt: dated.mtime };
  });
}

const refsIn = (listing: string): [ref: string, commit: string][] =>
  [...listing.matchAll(/^([0-9a-f]+) (\S+)$/gm)].map(([, commit = "", ref = ""]) => [ref, commit]);

async function readCopy(folder: string): Promise<CopyContents> {
  const changed = (change: string): CopyContents => ({ change, unpushed: [] });
  const copy = await Repository.open(folder);
  if (!copy || copy.root !== fs.realpathSync(folder) || !fs.existsSync(`${folder}.bundle`))
    return changed(`${folder} is not a whole copy, so Curfew cannot tell what it holds.`);
  if (fs.readdirSync(folder).length > 1 || copy.location.markers.includes("worktrees"))
    return changed(`Someone has checked out files from ${folder}.`);

  // The bundle says what the refs were when they were copied.
  const copied = new Map(refsIn(await copy.git(["bundle", "list-heads", `${folder}.bundle`])));
  const refs = refsIn(await copy.git(["for-each-ref", "--format=%(objectname) %(refname)"]));
  const other = refs.find(
    ([ref, commit]) => copied.get(ref) !== commit && ref !== `refs/curfew/heads/${commit}`,
  );
  if (other) return changed(`Someone has made or moved ${other[0]} in ${folder}.`);

  const tips = unique([
    ...refs.filter(([ref]) => /^refs\/(curfew\/)?heads\//.test(ref)).map(([, commit]) => commit),
    ...(await stashesOf(copy)).map(({ commit }) => commit),
  ]);
  if (tips.length === 0) return { change: null, unpushed: [] };
  const unpushed = new Set((await copy.git(["rev-list", ...tips, "--not", "--remotes", "--"])).split("\n"));
  return { change: null, unpushed: tips.filter((tip) => unpushed.has(tip)) };
}

export function contentsOf(folder: string): Promise<CopyContents> {
  return readCopy(folder).catch((error) => ({
    change: `${folder} cannot be read (${messageOf(error)}).`,
    unpushed: [],
  }));
}

async function sizeOf(file: string): Promise<number> {
  const stats = await fs.promises.lstat(file).catch(() => null);
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  let bytes = 0;
  for (const name of await fs.promises.readdir(file)) bytes += await sizeOf(path.join(file, name));
  return bytes;
}

const filesOf = (folders: string[]): string[] => folders.flatMap((folder) => [folder, `${folder}.bundle`]);

export async function sizeOfCopy({ folders }: Copy): Promise<number> {
  return sumBy(await Promise.all(filesOf(folders).map(sizeOf)), (bytes) => bytes);
}

export async function removeCopy(rescues: string, snapshot: string): Promise<void> {
  const agentId = path.dirname(snapshot);
  const copy = listCopies(rescues, agentId).find((other) => other.snapshot === snapshot);
  if (!copy) throw new Error("its copy is no longer there");
  // Looked at again, because a branch may have been made there since the prune began.
  for (const folder of copy.folders) {
    const { change } = await contentsOf(folder);
    if (change) throw new Error(change);
  }
  for (const file of filesOf(copy.folders).reverse())
    await fs.promises.rm(file, { recursive: true, force: true });
  await fs.promises.rmdir(path.join(rescues, agentId)).catch((error) => {
    if (errnoOf(error) !== "ENOTEMPTY" && errnoOf(error) !== "ENOENT") throw error;
  });
}
