// Finds a repository as git would, but without git, which would read its config and obey `core.worktree`.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Collector } from "@/lib/util/collector";
import { isDirectory } from "@/lib/util/files";
import { gitFailure } from "../failure";
import { isWithin } from "../location";
import type { FoundRepository } from "../machine";
import type { Purpose } from "../queue";
import { isOn, LIST_CONFIG, parseConfig } from "../repository-config";
import { gitOutside } from "./local-git";
import { requireSelfContained } from "./self-contained";

const MAX_POINTER_BYTES = 8192;
const MAX_KEPT_CONFIG_BYTES = 16_384;
const MAX_KEPT_CONFIGS = 1000;

/** What git has listed, by the config's whole text. */
const listings = new Map<string, string>();

/** Reads a file that holds a path. Opened non-blocking, because it may be a pipe. */
function readPointer(file: string): string | null {
  if (!fs.existsSync(file)) return null;
  const descriptor = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  try {
    if (!fs.fstatSync(descriptor).isFile()) return "";
    const buffer = Buffer.alloc(MAX_POINTER_BYTES);
    return buffer.toString("utf8", 0, fs.readSync(descriptor, buffer)).replace(/[\r\n]+$/, "");
  } finally {
    fs.closeSync(descriptor);
  }
}

/**
 * Null if there is no such folder. It does not throw, as the error would leak the path, which may be any file's text.
 */
function realFolder(base: string, named: string | null | undefined): string | null {
  const folder = named && (path.isAbsolute(named) ? named : `${base}/${named}`);
  return folder && isDirectory(folder) ? fs.realpathSync.native(folder) : null;
}

/** Where the `.git` in this folder leads. Nothing says yet that it may be trusted. */
export function gitDirectoryOf(root: string): string | null {
  const entry = path.join(root, ".git");
  return realFolder(root, isDirectory(entry) ? entry : readPointer(entry)?.match(/^gitdir: (.+)$/s)?.[1]);
}

function rootAbove(directory: string): string | null {
  const entry = path.join(directory, ".git");
  if (fs.existsSync(isDirectory(entry) ? path.join(entry, "HEAD") : entry)) return directory;
  const parent = path.dirname(directory);
  const isOnSameDisk = parent !== directory && fs.statSync(parent).dev === fs.statSync(directory).dev;
  return isOnSameDisk ? rootAbove(parent) : null;
}

/** Null if it is too long to keep in memory. Opened non-blocking, because a pipe may have taken its place. */
function readConfig(file: string): string | null {
  const descriptor = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  try {
    const buffer = Buffer.allocUnsafe(MAX_KEPT_CONFIG_BYTES);
    const length = fs.readSync(descriptor, buffer);
    const isWhole = length < buffer.length && length === fs.fstatSync(descriptor).size;
    return isWhole ? buffer.toString("latin1", 0, length) : null;
  } finally {
    fs.closeSync(descriptor);
  }
}

/** The file is read each time. Git is spared only the parsing of a text that it has parsed before. */
async function listConfig(file: string, abort: AbortSignal, purpose: Purpose): Promise<string> {
  if (!fs.existsSync(file)) return "";
  if (!fs.statSync(file).isFile()) throw new Error(`its ${path.basename(file)} is not a file`);
  let input: string | undefined;
  try {
    input = readConfig(file) ?? undefined;
  } catch {
    // Git reads the file itself, and says what is wrong with it.
  }
  const known = input === undefined ? undefined : listings.get(input);
  if (known !== undefined) return known;
  const output = new Collector();
  // Git is given the text and not the file, which the agent could change in between.
  const args = [...LIST_CONFIG, input === undefined ? file : "-"];
  const result = await gitOutside(args, output, abort, { purpose, input });
  if (result.status !== 0) throw gitFailure(result);
  if (listings.size >= MAX_KEPT_CONFIGS) listings.clear();
  if (input !== undefined) listings.set(input, output.text());
  return output.text();
}

function isOwnFile(file: string): boolean {
  const [{ uid }, user] = [fs.lstatSync(file), process.geteuid?.()];
  return uid === user || (user === 0 && String(uid) === process.env.SUDO_UID);
}

/** Git skips its own safe.directory check when GIT_DIR is set, so it is repeated here. */
async function requireSafeDirectory(root: string, abort: AbortSignal, purpose: Purpose): Promise<void> {
  const output = new Collector();
  await gitOutside(["config", "--null", "--get-all", "safe.directory"], output, abort, { purpose });
  const entries = output.text().split("\0").slice(0, -1);
  const isSafe = entries
    .slice(entries.lastIndexOf("") + 1)
    .map((entry) => entry.replace(/^~(?=\/)/, () => os.homedir()))
    .some((entry) => {
      const folder = realFolder("/", entry.replace(/\/\*$/, "/"));
      return entry === "*" || (folder && (entry.endsWith("/*") ? isWithin(folder, root) : folder === root));
    });
  if (!isSafe)
    throw new Error(`${root} belongs to another user; add it to safe.directory in your global git config`);
}

export async function findRepository(
  given: string,
  isConfined: boolean,
  abort: AbortSignal,
  purpose: Purpose,
): Promise<FoundRepository | null> {
  const start = realFolder(process.cwd(), given);
  if (start && isConfined && start !== path.resolve(given))
    throw new Error("its directory has been replaced by a link");
  const root = start && rootAbove(start);
  if (!root) return null;
  const entry = path.join(root, ".git");
  const gitDirectory = gitDirectoryOf(root);
  const commonDirectory =
    gitDirectory && realFolder(gitDirectory, readPointer(path.join(gitDirectory, "commondir")) ?? ".");
  if (!commonDirectory) throw new Error("its .git leads to no repository");

  const isAnotherUsers = ![root, entry, gitDirectory].every(isOwnFile);
  if (isAnotherUsers) await requireSafeDirectory(root, abort, purpose);
  if (isConfined || isAnotherUsers) await requireSelfContained(gitDirectory, commonDirectory, abort);

  let config = await listConfig(path.join(commonDirectory, "config"), abort, purpose);
  if (isOn(parseConfig(config), "extensions.worktreeconfig"))
    config += await listConfig(path.join(gitDirectory, "config.worktree"), abort, purpose);
  const backLink = readPointer(path.join(gitDirectory, "gitdir"));
  return {
    root,
    start,
    gitDirectory,
    commonDirectory,
    linkedTree: realFolder(gitDirectory, backLink && path.dirname(backLink)),
    markers: fs.readdirSync(gitDirectory),
    config,
    isAnotherUsers,
  };
}
