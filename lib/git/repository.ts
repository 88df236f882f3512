import fs from "node:fs";
import path from "node:path";
import { type ExecResult, exec } from "@/lib/util/exec";
import { isDirectory } from "@/lib/util/files";

const TIMEOUT_MS = 60_000;

/** Settings that would otherwise let a repository's own config run a program, or reach the network. */
const SAFE_SETTINGS: [string, string][] = [
  ["core.fsmonitor", "false"],
  ["core.hooksPath", "/dev/null"],
  ["core.splitIndex", "false"],
  ["core.quotePath", "false"],
  ["commit.gpgSign", "false"],
  ["log.showSignature", "false"],
  ["protocol.allow", "never"],
  ["gc.auto", "0"],
];

export interface GitOptions {
  input?: string;
  encoding?: "latin1";
  env?: Record<string, string>;
}

function environment(settings: [string, string][]): Record<string, string | undefined> {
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
  };
}

/** Looked for first, so that an agent outside any repository costs no call and needs no git. */
function hasGitEntryAbove(directory: string): boolean {
  const parent = path.dirname(directory);
  return fs.existsSync(path.join(directory, ".git")) || (parent !== directory && hasGitEntryAbove(parent));
}

/** A work tree that an agent controls. Git is run there without trusting its config or taking its locks. */
export class Repository {
  root: string;
  gitDirectory = "";
  private readonly settings = [...SAFE_SETTINGS];

  private constructor(
    directory: string,
    readonly abort?: AbortSignal,
  ) {
    this.root = directory;
  }

  /** Null if the directory is in no work tree. Throws if git cannot tell. */
  static async open(directory: string, abort?: AbortSignal): Promise<Repository | null> {
    if (!isDirectory(directory) || !hasGitEntryAbove(fs.realpathSync(directory))) return null;
    const repository = new Repository(directory, abort);
    const located = await repository.attempt(["rev-parse", "--show-toplevel"]);
    if (/not a git repository \(or any|must be run in a work tree/.test(located.stderr)) return null;
    if (located.status !== 0) throw failure("rev-parse", located);
    repository.root = located.stdout.slice(0, -1);
    repository.gitDirectory = (await repository.git(["rev-parse", "--absolute-git-dir"])).slice(0, -1);
    await repository.disableOwnFilters();
    return repository;
  }

  static async create(directory: string, abort?: AbortSignal): Promise<Repository> {
    const repository = new Repository(directory, abort);
    await repository.git(["init", "--quiet", "--template=", "--initial-branch=curfew-rescue"]);
    repository.gitDirectory = path.join(directory, ".git");
    return repository;
  }

  attempt(args: string[], { input, env, encoding }: GitOptions = {}): Promise<ExecResult> {
    return exec("git", ["-C", this.root, ...args], {
      env: { ...environment(this.settings), ...env },
      input,
      encoding,
      signal: this.abort,
      timeoutMs: TIMEOUT_MS,
    });
  }

  async git(args: string[], options?: GitOptions): Promise<string> {
    const result = await this.attempt(args, options);
    if (result.status !== 0) throw failure(args[0] ?? "", result);
    return result.stdout;
  }

  /** The commit that a name stands for, or null, as for HEAD before the first commit. */
  async resolve(revision: string): Promise<string | null> {
    const { status, stdout } = await this.attempt([
      "rev-parse",
      "--quiet",
      "--verify",
      `${revision}^{commit}`,
    ]);
    return status === 0 ? stdout.trim() : null;
  }

  /** Status, add and diff run clean filters. Those that the user set up globally, such as LFS, stay. */
  private async disableOwnFilters(): Promise<void> {
    const { stdout } = await this.attempt([
      "config",
      "-z",
      "--show-scope",
      "--name-only",
      "--get-regexp",
      "^filter\\.",
    ]);
    for (const [, filter] of stdout.matchAll(
      /(?<=^|\0)(?:local|worktree)\0(filter\.[^\0]*)\.[^.\0]+(?=\0)/g,
    )) {
      this.settings.push([`${filter}.clean`, ""], [`${filter}.process`, ""], [`${filter}.required`, "false"]);
    }
  }
}

function failure(command: string, { stderr, status }: ExecResult): Error {
  return new Error(`git ${command} failed: ${stderr.trim().split("\n")[0] || `exit status ${status}`}`);
}
