import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { chunks } from "@/lib/util/collections";
import { errnoOf } from "@/lib/util/errors";
import { type Machine, PACKAGES_FOLDER, type PathKind, SEARCH_DEPTH } from "../machine";
import { inGitQueue, type Purpose } from "../queue";
import { gitWithStandIn, withTemporaryFolder } from "./local-git";
import { findRepository } from "./local-search";

export const MAX_FILE_BYTES = 50 * 2 ** 20;
const PATHS_PER_SLICE = 500;

const within = (root: string, bytes: string): Buffer =>
  Buffer.concat([Buffer.from(`${root}/`), Buffer.from(bytes, "latin1")]);

function kindOf(file: Buffer): PathKind {
  try {
    const stats = fs.lstatSync(file, { throwIfNoEntry: false });
    if (!stats) return "missing";
    if (stats.isDirectory()) return fs.readdirSync(file).length > 0 ? "folder" : "empty";
    if (!stats.isSymbolicLink()) fs.accessSync(file, fs.constants.R_OK);
    return stats.size > MAX_FILE_BYTES ? "large" : "file";
  } catch (error) {
    return ["ENOENT", "ENOTDIR"].includes(errnoOf(error) ?? "") ? "missing" : "unreadable";
  }
}

/** In slices, so that thousands of files do not hold up the event loop. */
async function mapPaths<Result>(paths: string[], look: (path: string) => Result): Promise<Result[]> {
  const results: Result[] = [];
  for (const slice of chunks(paths, PATHS_PER_SLICE)) {
    results.push(...slice.map(look));
    await yieldToEventLoop();
  }
  return results;
}

function foldersIn(root: string, folder: string): string[] {
  try {
    return fs
      .readdirSync(within(root, folder), { encoding: "latin1", withFileTypes: true })
      .flatMap((entry) => (entry.isDirectory() ? `${folder}${entry.name}/` : []));
  } catch {
    return [];
  }
}

async function foldersWith(root: string, marker: string, folders: string[]): Promise<string[]> {
  const found: string[] = [];
  for (let depth = 0, level = folders; level.length > 0; depth++) {
    const below = await mapPaths(level, (folder) => {
      if (fs.existsSync(within(root, folder + marker))) found.push(folder);
      else if (depth < SEARCH_DEPTH && path.basename(path.dirname(folder)) !== PACKAGES_FOLDER)
        return foldersIn(root, folder);
      return [];
    });
    level = below.flat();
  }
  return found;
}

function thisMachine(scratch: string, isConfined: boolean, purpose: Purpose = "stop"): Machine {
  return {
    isRemote: false,
    isConfined,
    maxInputBytes: 2 ** 20,
    find: (directory, abort) => findRepository(directory, isConfined, abort, purpose),
    git: (call, output, abort) =>
      inGitQueue(purpose, abort, () => gitWithStandIn(scratch, call, output, abort)),
    queuedAs: (other) => thisMachine(scratch, isConfined, other),
    kindsOf: (root, paths) => mapPaths(paths, (file) => kindOf(within(root, file))),
    foldersWith,
    withIndexFile: (_, use) => withTemporaryFolder(scratch, (folder) => use(path.join(folder, "index"))),
  };
}

export const localMachine: Machine = thisMachine(os.tmpdir(), false);

/** For a directory mounted into a container. /tmp may be mounted too, so git's scratch files go in Curfew's home. */
export function confinedMachine(homeRoot: string): Machine {
  return thisMachine(path.join(homeRoot, "scratch"), true);
}
