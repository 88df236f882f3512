// How a work tree differs from a snapshot that was taken of it. Paths hold one character per byte.

import path from "node:path";
import { unique } from "@/lib/util/collections";
import { SUBMODULE_MODE } from "../index-entries";
import type { Repository } from "../repository";
import { survey } from "../survey";
import { changesOf, type Part, type StoredSnapshot } from "./saved";

export interface TreeEntry {
  mode: string;
  id: string;
}

export interface DriftedFile {
  path: string;
  /**
   * `changed`: another file is where the agent's was. `set-aside`: the agent's is in the aside folder.
   * `back`: the agent had deleted it. `other`: it was no part of the agent's uncommitted work.
   */
  state: "missing" | "changed" | "set-aside" | "back" | "other";
  /** As it is in the snapshot. */
  entry?: TreeEntry;
}

export interface PartDrift extends Part {
  headMoved: boolean;
  files: DriftedFile[];
}

export interface Drift {
  parts: PartDrift[];
  /** Nested repositories that are gone, or no longer hold their part. */
  lost: string[];
}

export const ASIDE_FOLDER = ".curfew-rescued";

/** In the root of each repository. A folder keeps the files' names, by which secrets are known. */
export function asideFolderOf(ref: string): string {
  return `${ASIDE_FOLDER}/${path.basename(ref)}/`;
}

export function stageEntries(index: Repository, entries: [string, TreeEntry][]): Promise<void> {
  const lines = entries.map(([file, { mode, id }]) => `${mode} ${id}\t${file}`);
  return index.feed(["update-index", "-z", "--index-info"], lines);
}

const fieldsOf = async (repository: Repository, args: string[]): Promise<string[]> =>
  (await repository.git(args, { encoding: "latin1" })).split("\0").slice(0, -1);

const changedPaths = (repository: Repository, compared: string[]): Promise<string[]> =>
  fieldsOf(repository, ["diff-tree", "-r", "-z", "--name-only", "--no-renames", ...compared]);

async function entriesOf(repository: Repository, ref: string): Promise<Map<string, TreeEntry>> {
  const lines = await fieldsOf(repository, ["ls-tree", "-r", "-z", ref]);
  return new Map(
    lines.map((line) => {
      const [mode = "", , id = ""] = line.split(/[ \t]/, 3);
      return [line.slice(line.indexOf("\t") + 1), { mode, id }];
    }),
  );
}

/** The paths where the disk does not hold that entry. */
export async function thoseUnlike(
  repository: Repository,
  entries: [string, TreeEntry][],
): Promise<Set<string>> {
  if (entries.length === 0) return new Set();
  return repository.withTemporaryIndex(async (index) => {
    await stageEntries(index, entries);
    const list = ["ls-files", "-z", "--modified", "--deleted"];
    return new Set(
      await fieldsOf(index, list).catch(async () => fieldsOf(await index.withoutFilters(), list)),
    );
  });
}

const foldersAbove = (file: string): string[] =>
  [...file.matchAll(/\//g)].map(({ index }) => file.slice(0, index));

/** The paths that have nothing in their place, and no file or link in the place of a folder above. */
async function thoseFree(repository: Repository, files: string[]): Promise<Set<string>> {
  const paths = unique([...files, ...files.flatMap(foldersAbove)]);
  const kinds = await repository.kindsOf(paths);
  const kindOf = new Map(paths.map((file, index) => [file, kinds[index] ?? ""]));
  const isOpen = (folder: string): boolean =>
    ["missing", "folder", "empty"].includes(kindOf.get(folder) ?? "");
  return new Set(files.filter((file) => kindOf.get(file) === "missing" && foldersAbove(file).every(isOpen)));
}

async function driftOfPart(part: Part, isLeftOut: (file: string) => boolean): Promise<PartDrift> {
  const { ref, isClean } = part;
  // A remote snapshot holds the files as they were on disk.
  const repository = part.repository.machine.isRemote
    ? await part.repository.withoutFilters()
    : part.repository;
  const [head, base] = [
    await repository.resolve("HEAD"),
    await repository.resolve(isClean ? ref : `${ref}^`),
  ];
  const saved = await entriesOf(repository, ref);
  const own = new Set(await changedPaths(repository, changesOf(part)));
  const sinceHead = head ? await changedPaths(repository, [head, ref]) : [...saved.keys()];
  const { files: uncommitted } = await survey(part.repository, false);
  const deleted = new Set(uncommitted.filter(({ change }) => change === "deleted").map((file) => file.path));

  // Any other file is the same in the snapshot, in HEAD and on disk.
  const suspects = unique([...sinceHead, ...uncommitted.map((file) => file.path)]).filter(
    (file) => !file.endsWith("/") && !isLeftOut(file) && saved.get(file)?.mode !== SUBMODULE_MODE,
  );
  const entriesAt = (files: string[], folder = ""): [string, TreeEntry][] =>
    files.flatMap((file): [string, TreeEntry][] => {
      const entry = saved.get(file);
      return entry ? [[folder + file, entry]] : [];
    });
  const unlike = await thoseUnlike(repository, entriesAt(suspects));
  const free = await thoseFree(repository, suspects);
  const unsaved = suspects.filter((file) => !saved.has(file));
  const kinds = await repository.kindsOf(unsaved);
  // A folder in a deleted file's place shows through the files in it.
  const added = unsaved.filter((_, index) => !["missing", "folder"].includes(kinds[index] ?? ""));
  const aside = asideFolderOf(ref);
  const displaced = [...unlike].filter((file) => own.has(file) && !free.has(file));
  const notAside = await thoseUnlike(repository, entriesAt(displaced, aside));

  const stateOf = (file: string): DriftedFile["state"] => {
    if (!saved.has(file)) return own.has(file) ? "back" : "other";
    // A file that a later commit removed is not missing.
    if (free.has(file)) return own.has(file) || deleted.has(file) ? "missing" : "other";
    if (!own.has(file)) return "other";
    return notAside.has(aside + file) ? "changed" : "set-aside";
  };
  const files = [...unlike, ...added].map((file) => ({
    path: file,
    state: stateOf(file),
    entry: saved.get(file),
  }));
  return { ...part, repository, headMoved: head !== base, files };
}

const toBytes = (text: string): string => Buffer.from(text).toString("latin1");

/** `top` is where the agent worked, which for a snapshot that was copied out is not `snapshot.repository`. */
export async function driftOf(
  top: Repository,
  { ref, isClean, nested = [], leftOut = [] }: StoredSnapshot & { leftOut?: { path: string }[] },
): Promise<Drift> {
  if (!(await top.resolve(ref))) throw new Error(`the snapshot is no longer in ${top.root}`);
  const parts: Part[] = [{ path: "", repository: top, ref, isClean }];
  const lost: string[] = [];
  for (const part of nested) {
    const repository = await top.openNested(toBytes(part.path)).catch(() => null);
    if (repository && (await repository.resolve(part.ref))) parts.push({ ...part, repository });
    else lost.push(part.path);
  }
  const unsaved = new Set(leftOut.map((file) => toBytes(file.path)));
  const drifts: PartDrift[] = [];
  for (const part of parts)
    drifts.push(await driftOfPart(part, (file) => unsaved.has(toBytes(part.path) + file)));
  return { parts: drifts, lost };
}
