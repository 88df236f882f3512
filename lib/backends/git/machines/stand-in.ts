// The folder that git is given in place of a repository's common directory.

import fs from "node:fs";
import path from "node:path";
import { LINKED_NAMES } from "../location";
import type { Location } from "../machine";

interface StandIn {
  folder: string;
  users: number;
  timer?: NodeJS.Timeout;
}

/** Making one costs about as much as a git call, so the calls of one check or snapshot share it. */
const KEPT_MS = 200;

const standIns = new Map<string, StandIn>();

export function makePrivateFolder(parent: string): string {
  fs.mkdirSync(parent, { recursive: true, mode: 0o700 });
  return fs.mkdtempSync(path.join(parent, "curfew-git-"));
}

function remove(folder: string): void {
  try {
    fs.rmSync(folder, { recursive: true, force: true });
  } catch {
    // It holds only links and a few lines of Curfew's own.
  }
}

function removeAll(): void {
  for (const { folder } of standIns.values()) remove(folder);
}

function make(scratch: string, { commonDirectory, formatFile }: Location): string {
  const folder = makePrivateFolder(scratch);
  try {
    fs.writeFileSync(path.join(folder, "config"), formatFile);
    for (const name of LINKED_NAMES)
      fs.symlinkSync(path.join(commonDirectory, name), path.join(folder, name));
    return folder;
  } catch (error) {
    remove(folder);
    throw error;
  }
}

export async function withStandIn<Result>(
  scratch: string,
  location: Location,
  use: (folder: string) => Promise<Result>,
): Promise<Result> {
  const key = [scratch, location.commonDirectory, location.formatFile].join("\0");
  const standIn = standIns.get(key) ?? { folder: make(scratch, location), users: 0 };
  if (standIns.size === 0) process.once("exit", removeAll);
  standIns.set(key, standIn);
  clearTimeout(standIn.timer);
  standIn.users++;
  try {
    return await use(standIn.folder);
  } finally {
    if (--standIn.users === 0)
      standIn.timer = setTimeout(() => {
        standIns.delete(key);
        if (standIns.size === 0) process.off("exit", removeAll);
        remove(standIn.folder);
      }, KEPT_MS).unref();
  }
}
