import fs from "node:fs";
import path from "node:path";
import { Repository } from "./repository";

export interface ChangedFile {
  path: string;
  change: "modified" | "added" | "deleted" | "untracked" | "conflicted";
}

export interface Status {
  /** Null on a detached HEAD. */
  branch: string | null;
  /** Paths hold one character per byte, because a file's name need not be valid UTF-8. */
  files: ChangedFile[];
}

/** How many fields stand before the path in each kind of line of `git status --porcelain=v2`. */
const FIELDS_BEFORE_PATH: Record<string, number> = { "1": 8, u: 10, "?": 1 };

export function readable(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString("utf8");
}

function changeOf([kind, code = ""]: string[]): ChangedFile["change"] {
  if (kind === "?") return "untracked";
  if (kind === "u") return "conflicted";
  if (code.includes("D")) return "deleted";
  return code.includes("A") ? "added" : "modified";
}

/** It does not look inside submodules: git would do that under their own, untrusted, config. */
export async function readStatus(repository: Repository): Promise<Status> {
  const options = [
    "--porcelain=v2",
    "-z",
    "--branch",
    "--no-renames",
    "--untracked-files=all",
    "--ignore-submodules=dirty",
  ];
  return parseStatus((await repository.git(["status", ...options], { encoding: "latin1" })).split("\0"));
}

/** The submodules with changes of their own, and the repositories that are no submodules. */
export function nestedChanges(entries: string[]): string[] {
  return parseStatus(entries.filter((entry) => /^1 .. S|^\? .*\/$/s.test(entry))).files.map(
    (file) => file.path,
  );
}

export function parseStatus(entries: string[]): Status {
  const branch = entries.find((entry) => entry.startsWith("# branch.head "))?.slice("# branch.head ".length);
  const files = entries.flatMap((entry) => {
    const fields = entry.split(" ");
    const skipped = FIELDS_BEFORE_PATH[fields[0] ?? ""];
    return skipped ? [{ path: fields.slice(skipped).join(" "), change: changeOf(fields) }] : [];
  });
  return { branch: !branch || branch === "(detached)" ? null : readable(branch), files };
}

/** Every submodule that is checked out, at any depth, each opened with the same care. */
export async function submodulesOf(repository: Repository): Promise<Repository[]> {
  if (!fs.existsSync(path.join(repository.root, ".gitmodules"))) return [];
  const entries = (await repository.git(["ls-files", "-z", "--stage"])).split("\0");
  const found: Repository[] = [];
  for (const entry of entries.filter((line) => line.startsWith("160000 "))) {
    const folder = path.join(repository.root, entry.slice(entry.indexOf("\t") + 1));
    const submodule = fs.existsSync(path.join(folder, ".git"))
      ? await Repository.open(folder, repository.abort)
      : null;
    if (submodule?.root === folder) found.push(submodule, ...(await submodulesOf(submodule)));
  }
  return found;
}
