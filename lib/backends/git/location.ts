import path from "node:path";
import type { FoundRepository, Location, Machine } from "./machine";
import { fetchKeysOf, formatFileOf, hasRemote, isOn, parseConfig, settingsOf } from "./repository-config";

/**
 * Git takes a repository's config, includes and hooks from GIT_COMMON_DIR. Each call gets a stand-in for that folder:
 * a config file that Curfew writes, and links to these, which hold only data.
 */
export const LINKED_NAMES = [
  ...["HEAD", "refs", "packed-refs", "reftable", "logs"],
  ...["objects", "shallow", "info", "worktrees"],
];

export function isWithin(folder: string, file: string): boolean {
  return `${file}/`.startsWith(folder === "/" ? folder : `${folder}/`);
}

/**
 * The work tree that the git directory names as its own, if any. The `.git` file is not trusted: the agent writes it.
 */
function ownerOf(
  { root, gitDirectory, commonDirectory, linkedTree }: FoundRepository,
  named?: string,
): string | null {
  if (gitDirectory !== commonDirectory) {
    if (path.dirname(gitDirectory) === path.join(commonDirectory, "worktrees")) return linkedTree;
    throw new Error("its git directory has a commondir file that leads to another repository");
  }
  if (isWithin(root, gitDirectory)) return root;
  if (named) return path.resolve(gitDirectory, named);
  return path.basename(gitDirectory) === ".git" ? path.dirname(gitDirectory) : null;
}

/** Null if what was found is no work tree. Throws if its `.git` leads to a repository that is not its own. */
export function locationOf(found: FoundRepository, machine: Machine): Location | null {
  const { root, start, gitDirectory, commonDirectory, markers } = found;
  const config = parseConfig(found.config);
  const isBare = isOn(config, "core.bare");
  const isLinked = gitDirectory !== commonDirectory;
  if ((isBare && !isLinked) || (isWithin(gitDirectory, start) && !isWithin(gitDirectory, root))) return null;

  const isConfined = machine.isConfined || found.isAnotherUsers;
  const owner = ownerOf(found, config.get("core.worktree"));
  if (owner !== null && owner !== root) throw new Error("its .git leads to another work tree's repository");
  if (owner === null && isConfined) {
    const remedy = isLinked ? "git worktree repair" : 'git config core.worktree "$PWD"';
    throw new Error(
      `its .git leads to a repository that does not name this work tree; if that is its own, run \`${remedy}\` in it`,
    );
  }
  const below = path.relative(root, start);
  return {
    root,
    prefix: below && `${below}/`,
    gitDirectory,
    commonDirectory,
    markers,
    mainTree: !isBare && path.basename(commonDirectory) === ".git" ? path.dirname(commonDirectory) : null,
    hasRemote: hasRemote(config),
    isConfined,
    formatFile: formatFileOf(config),
    settings: settingsOf(config, isConfined),
    fetchKeys: fetchKeysOf(config),
  };
}

/** Git validates a path when adding it to the index, but not when reading an index that another program wrote. */
export function leavesWorkTree(file: string): boolean {
  return /^\/|(^|\/)\.\.(\/|$)/.test(file);
}
