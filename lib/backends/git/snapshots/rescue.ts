import { unique } from "@/lib/util/collections";
import { messageOf } from "@/lib/util/errors";
import { withheldFrom } from "../diff";
import { decodeUtf8 } from "../file-names";
import type { Machine } from "../machine";
import { Repository } from "../repository";
import { hasSecretName } from "../secret-files";
import { type Survey, survey } from "../survey";
import { SNAPSHOT_TIMEOUT_MS } from "../time-limit";
import { commitEntries, commitFiles } from "./commit";
import type { LeftOutPath, NestedSnapshot, Part, SnapshotRef, WrittenRef } from "./saved";

export interface RescueSnapshot extends SnapshotRef {
  /** Something was uncommitted. */
  hasChanges: boolean;
  /** Paths that are in no snapshot. They are still on disk. */
  leftOut: LeftOutPath[];
  nested: NestedSnapshot[];
  /** The repository's work trees outside the directory, by absolute path. */
  outside: NestedSnapshot[];
  /** Files whose staged version differs from the one on disk. It is under the ref with `-staged` added. */
  staged: string[];
  /** Uncommitted files in it that may hold secrets. */
  secrets: string[];
  written: WrittenRef[];
  /** For a remote directory: the git bundle that it was copied out in, with every branch. */
  bundle?: string;
}

interface SnapshotParts
  extends Pick<RescueSnapshot, "hasChanges" | "leftOut" | "staged" | "secrets" | "written"> {
  /** The outermost comes first. */
  parts: Part[];
}

export interface SnapshotOptions {
  machine?: Machine;
  /** Skips the repository's other work trees that lie inside this one. */
  skipsWorkTrees?: boolean;
  /** The disk may be destroyed, so the repository's work trees outside the directory are saved too. */
  isAtRisk?: boolean;
}

const isFolder = ({ path }: { path: string }): boolean => path.endsWith("/");

function areOneRepository(one: Part, other: Part): boolean {
  return one.repository.location.commonDirectory === other.repository.location.commonDirectory;
}

/** Whether unpushed commits would be left on a remote machine. A linked work tree's are copied with its repository. */
async function hasUncopiedCommits({ parts }: SnapshotParts, part: Part): Promise<boolean> {
  const { repository } = part;
  if (!repository.machine.isRemote || parts.some((other) => areOneRepository(other, part))) return false;
  return (await repository.git(["rev-list", "--max-count=1", "--all", "--not", "--remotes", "--"])) !== "";
}

function writtenIn({ root, location: { mainTree } }: Repository, ref: string, commit: string): WrittenRef {
  return { repository: root, ...(mainTree && mainTree !== root && { mainTree }), ref, commit };
}

async function commitPart(taken: SnapshotParts, part: Part, { files, onlyStaged }: Survey): Promise<void> {
  const { path: prefix, repository } = part;
  // A work tree inside another of the same repository shares its refs.
  const isShared = taken.parts.some((other) => areOneRepository(other, part));
  const ref = isShared ? `${part.ref}-tree-${taken.parts.length}` : part.ref;
  const own = files.filter((file) => !isFolder(file));
  const { leftOut, commit, isClean } = await commitFiles(repository, own, ref);
  taken.written.push(writtenIn(repository, ref, commit));
  for (const { path, reason } of leftOut) taken.leftOut.push({ path: prefix + decodeUtf8(path), reason });
  const unsaved = new Set(leftOut.map(({ path }) => path));
  for (const { path, change } of own)
    if (change !== "deleted" && !unsaved.has(path) && hasSecretName(path))
      taken.secrets.push(prefix + decodeUtf8(path));
  taken.parts.push({ ...part, ref, isClean });
  taken.hasChanges ||= own.length > 0 || prefix !== "";
  if (onlyStaged.length === 0) return;
  const staged = onlyStaged.map((entry) => prefix + decodeUtf8(entry.slice(entry.indexOf("\t") + 1)));
  try {
    const { commit } = await commitEntries(repository, onlyStaged, `${ref}-staged`);
    taken.written.push(writtenIn(repository, `${ref}-staged`, commit));
    taken.staged = taken.staged.concat(staged);
    taken.secrets = taken.secrets.concat(staged.filter(hasSecretName));
  } catch (error) {
    repository.abort?.throwIfAborted();
    for (const path of staged)
      taken.leftOut.push({ path, reason: `its staged version: ${messageOf(error)}` });
  }
}

/** A nested repository that fails is reported as left out, and the rest is still saved. */
async function takeWithNested(
  taken: SnapshotParts,
  part: Part,
  isWanted: boolean,
  options: SnapshotOptions,
): Promise<void> {
  const { path: prefix, repository } = part;
  const found = await survey(repository, !options.skipsWorkTrees);
  if (isWanted || found.files.length > 0 || (await hasUncopiedCommits(taken, part)))
    await commitPart(taken, part, found);
  for (const { path, reason } of found.closed)
    taken.leftOut.push({ path: prefix + decodeUtf8(path), reason });

  const untracked = found.files.filter(isFolder).map(({ path }) => path);
  for (const folder of [...untracked, ...found.nested]) {
    const path = prefix + decodeUtf8(folder);
    try {
      const nested = { ...part, path, repository: await repository.openNested(folder) };
      if (options.skipsWorkTrees && areOneRepository(nested, part)) continue;
      await takeWithNested(taken, nested, untracked.includes(folder), options);
    } catch (error) {
      repository.abort?.throwIfAborted();
      taken.leftOut.push({ path, reason: `a repository of its own: ${messageOf(error)}` });
    }
  }
}

async function takeOtherWorkTrees(taken: SnapshotParts, top: Part): Promise<void> {
  const { repository } = top;
  const listing = await repository.git(["worktree", "list", "--porcelain"]);
  // The first is the stand-in that git was given for the main one.
  const linked = [...listing.matchAll(/^worktree (.*)$/gm)].slice(1).map(([, root = ""]) => root);
  const roots = [repository.location.mainTree ?? [], linked].flat();
  const kinds = await repository.kindsOf(roots.map((root) => repository.pathTo(`${root}/.git`)));
  for (const [index, root] of roots.entries()) {
    if (kinds[index] === "missing" || taken.parts.some((part) => part.repository.root === root)) continue;
    const path = `${root}/`;
    try {
      const tree = { ...top, path, repository: await repository.openNested(repository.pathTo(root)) };
      if (!areOneRepository(tree, top)) throw new Error("it belongs to another repository");
      await takeWithNested(taken, tree, false, { skipsWorkTrees: true });
    } catch (error) {
      repository.abort?.throwIfAborted();
      taken.leftOut.push({ path, reason: `another work tree: ${messageOf(error)}` });
    }
  }
}

/**
 * Commits the whole working tree under `refs/curfew/rescue/`, and that of each nested repository with work in
 * that repository. A clean tree's ref points at HEAD. The index, HEAD, branches and stash stay as they are.
 * Null where there is no repository.
 */
export async function takeParts(
  directory: string,
  name: string,
  abort: AbortSignal | undefined,
  options: SnapshotOptions = {},
): Promise<SnapshotParts | null> {
  const { machine } = options;
  const access = { timeoutMs: SNAPSHOT_TIMEOUT_MS, ...(machine && { machine }) };
  const repository = await Repository.open(directory, abort, access);
  if (!repository) return null;
  const taken: SnapshotParts = {
    parts: [],
    hasChanges: false,
    leftOut: [],
    staged: [],
    secrets: [],
    written: [],
  };
  const top = { path: "", repository, ref: `refs/curfew/rescue/${name}` };
  await takeWithNested(taken, top, true, options);
  if (options.isAtRisk) await takeOtherWorkTrees(taken, top);
  return taken;
}

/** The parts must already be on Curfew's machine. */
export async function snapshotOf({ parts, ...rest }: SnapshotParts): Promise<RescueSnapshot> {
  const [top, ...others] = parts.map(({ path, repository, ref, isClean }) => ({
    path,
    repository: repository.root,
    ref,
    ...(isClean && { isClean }),
  }));
  if (!top) throw new Error("nothing was saved");
  const outside = others.filter(({ path }) => path.startsWith("/"));
  const nested = others.filter((other) => !outside.includes(other));
  let { secrets } = rest;
  // A private key may have any file name, so contents are checked too. A failed diff does not fail the snapshot.
  for (const part of parts.filter(({ isClean }) => !isClean))
    secrets = secrets.concat(await withheldFrom(part).catch(() => []));
  const { path: _, ...own } = top;
  return { ...own, nested, outside, ...rest, secrets: unique(secrets) };
}

export async function takeRescueSnapshot(
  directory: string,
  name: string,
  abort?: AbortSignal,
  options?: SnapshotOptions,
): Promise<RescueSnapshot | null> {
  const taken = await takeParts(directory, name, abort, options);
  return taken && snapshotOf(taken);
}
