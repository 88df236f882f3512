import fs from "node:fs";
import path from "node:path";
import { errnoOf } from "@/lib/util/errors";
import { decodeUtf8 } from "../file-names";

/** Not checked here: git is never given the hooks, and submodules and work trees are checked when they are opened. */
const SKIPPED = new Set(["hooks", "modules", "worktrees"]);

/** Names hold one character per byte. The agent's own git may remove a folder meanwhile. */
async function entriesOf(top: string, folder: string): Promise<fs.Dirent[]> {
  const place = Buffer.concat([Buffer.from(`${top}/`), Buffer.from(folder, "latin1")]);
  return fs.promises.readdir(place, { encoding: "latin1", withFileTypes: true }).catch((error) => {
    if (errnoOf(error) === "ENOENT") return [];
    throw error;
  });
}

async function firstLink(top: string, abort: AbortSignal): Promise<string | null> {
  const folders = [""];
  for (const folder of folders) {
    abort.throwIfAborted();
    for (const entry of await entriesOf(top, folder)) {
      if (folder === "" && SKIPPED.has(entry.name)) continue;
      if (entry.isSymbolicLink()) return decodeUtf8(folder + entry.name);
      if (entry.isDirectory()) folders.push(`${folder}${entry.name}/`);
    }
  }
  return null;
}

/** Throws if a git directory would lead git to read or write files outside it. */
export async function requireSelfContained(
  gitDirectory: string,
  commonDirectory: string,
  abort: AbortSignal,
): Promise<void> {
  for (const top of new Set([gitDirectory, commonDirectory])) {
    const link = await firstLink(top, abort);
    if (link) throw new Error(`${link} in its git directory is a link, which could lead to others' files`);
  }
  if (fs.statSync(path.join(commonDirectory, "objects/info/alternates"), { throwIfNoEntry: false })?.size)
    throw new Error(
      "it borrows another repository's objects; run `git repack -a -d` in it, and remove objects/info/alternates",
    );
}
