import { spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Writable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { errnoOf } from "@/lib/errors";
import { chunks } from "@/lib/util/collections";
import { isDirectory } from "@/lib/util/files";
import { Collector } from "./collector";
import {
  type Ending,
  type GitCall,
  gitFailure,
  type Location,
  type Machine,
  PACKAGES_FOLDER,
  type PathKind,
  SEARCH_DEPTH,
  type Setting,
} from "./machine";

export const MAX_FILE_BYTES = 50 * 2 ** 20;
const MAX_ERROR_CHARACTERS = 64_000;
const PATHS_PER_TURN = 500;

function environment({ settings, env }: GitCall): Record<string, string | undefined> {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_"));
  return {
    ...Object.fromEntries(inherited),
    ...Object.fromEntries(
      settings.flatMap(([key, value], index) => [
        [`GIT_CONFIG_KEY_${index}`, key],
        [`GIT_CONFIG_VALUE_${index}`, value],
      ]),
    ),
    GIT_CONFIG_COUNT: String(settings.length),
    // Otherwise `git status` takes the index lock, and the agent's own commit fails.
    GIT_OPTIONAL_LOCKS: "0",
    GIT_ALLOW_PROTOCOL: "",
    LC_ALL: "C",
    ...env,
  };
}

/** The one place where git is started on Curfew's own machine. */
function git(call: GitCall, output: Writable, abort: AbortSignal): Promise<Ending> {
  return new Promise((resolve, reject) => {
    const child = spawn("git", ["-C", call.root, ...call.args], {
      cwd: "/",
      env: environment(call) as NodeJS.ProcessEnv,
      signal: abort,
      killSignal: "SIGKILL",
    });
    let stderr = "";
    child.stderr.setEncoding("utf8").on("data", (text) => {
      stderr = (stderr + text).slice(-MAX_ERROR_CHARACTERS);
    });
    child.stdout.pipe(output, { end: false });
    const giveUp = (error: unknown): void => {
      // A filter that hangs would hold these open.
      child.stdout.destroy();
      child.stderr.destroy();
      reject(errnoOf(error) === "ENOENT" ? new Error("git is not installed.") : error);
    };
    abort.addEventListener("abort", () => giveUp(abort.reason));
    child.on("error", giveUp).on("close", (status, signal) => {
      if (status === null) reject(new Error(`git was ended by ${signal}`));
      else resolve({ status, stderr });
    });
    // Git may exit without reading its input; its status says what happened.
    child.stdin.on("error", () => {}).end(call.input ?? "", "latin1");
  });
}

/** Looked for first, so that an agent outside any repository costs no call and needs no git. */
function hasGitEntryAbove(directory: string): boolean {
  const parent = path.dirname(directory);
  return fs.existsSync(path.join(directory, ".git")) || (parent !== directory && hasGitEntryAbove(parent));
}

async function locate(given: string, settings: Setting[], abort: AbortSignal): Promise<Location | null> {
  if (!isDirectory(given)) return null;
  const directory = fs.realpathSync(given);
  if (!hasGitEntryAbove(directory)) return null;
  const ask = async (...flags: string[]): Promise<string | null> => {
    const output = new Collector();
    const ending = await git(
      { root: directory, args: ["rev-parse", ...flags], settings, env: {} },
      output,
      abort,
    );
    if (/not a git repository \(or any|must be run in a work tree/.test(ending.stderr)) return null;
    if (ending.status !== 0) throw gitFailure("rev-parse", ending);
    return output.text().slice(0, -1);
  };
  const flags = ["--show-toplevel", "--absolute-git-dir", "--git-common-dir"];
  const lines = (await ask(...flags))?.split("\n");
  // A folder's name may hold a line break.
  const [root, gitDirectory, common] =
    !lines || lines.length === flags.length
      ? (lines ?? [])
      : await Promise.all(flags.map((flag) => ask(flag)));
  if (!root || !gitDirectory || !common) return null;
  const below = path.relative(root, directory);
  return {
    root,
    prefix: below && `${below}/`,
    gitDirectory,
    commonDirectory: path.resolve(directory, common),
    markers: fs.readdirSync(gitDirectory),
  };
}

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
  for (const slice of chunks(paths, PATHS_PER_TURN)) {
    results.push(...slice.map(look));
    await nextTurn();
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

export const localMachine: Machine = {
  isRemote: false,
  maxInputBytes: 2 ** 20,
  locate,
  git,
  kindsOf: (root, paths) => mapPaths(paths, (file) => kindOf(within(root, file))),
  foldersWith,
  async withIndexFile(_, use) {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), "curfew-index-"));
    return use(path.join(folder, "index")).finally(() => fs.rmSync(folder, { recursive: true, force: true }));
  },
};
