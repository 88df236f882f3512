import path from "node:path";
import type { Writable } from "node:stream";
import { Collector } from "@/lib/util/collector";
import { gitFailure } from "./failure";
import { decodeUtf8 } from "./file-names";
import { locationOf } from "./location";
import {
  type CommandResult,
  type GitCall,
  inBatches,
  type Location,
  type Machine,
  type PathKind,
  type Setting,
} from "./machine";
import { gitOutside } from "./machines/local-git";
import { localMachine } from "./machines/local-machine";
import { COMMAND_TIMEOUT_MS, withTimeLimit } from "./time-limit";

/** These win over the user's own config. The repository's is never in force. */
const SETTINGS: Setting[] = [
  // The user's config must not run a program in an agent's directory.
  ["core.fsmonitor", "false"],
  ["core.hooksPath", "/dev/null"],
  ["commit.gpgSign", "false"],
  ["log.showSignature", "false"],
  ["gc.auto", "0"],
  ["maintenance.auto", "false"],
  // It must not hide a change.
  ["core.ignoreStat", "false"],
  ["core.trustctime", "true"],
  ["core.checkStat", "default"],
  ["core.untrackedCache", "false"],
  ["core.sparseCheckout", "false"],
  // It must not refuse a file, or change the format of git's output.
  ["core.safecrlf", "false"],
  ["core.splitIndex", "false"],
  ["core.quotePath", "false"],
  // A multi-pack index names packs by path, and so could name another repository's.
  ["core.multiPackIndex", "false"],
];

export const COMMITTER_EMAIL = "curfew@localhost";

const IDENTITY = {
  GIT_AUTHOR_NAME: "Curfew",
  GIT_AUTHOR_EMAIL: COMMITTER_EMAIL,
  GIT_COMMITTER_NAME: "Curfew",
  GIT_COMMITTER_EMAIL: COMMITTER_EMAIL,
};

interface GitOptions extends Partial<Pick<GitCall, "input" | "env" | "wanted">> {
  /** The output's encoding. With latin1, each character is one byte. */
  encoding?: "latin1";
}

export interface Access {
  machine: Machine;
  /** For each command. */
  timeoutMs: number;
}

const LOCAL_ACCESS: Access = { machine: localMachine, timeoutMs: COMMAND_TIMEOUT_MS };

/** A work tree that an agent controls. Git is run there without its config, and without taking its locks. */
export class Repository {
  readonly root: string;
  readonly machine: Machine;

  private constructor(
    readonly location: Location,
    private readonly access: Access,
    readonly abort: AbortSignal | undefined,
    private readonly settings = [...location.settings, ...SETTINGS],
    private readonly env: Record<string, string> = IDENTITY,
  ) {
    this.root = location.root;
    this.machine = access.machine;
  }

  /** Null if the directory is in no work tree. Throws if git cannot tell. */
  static async open(
    directory: string,
    abort?: AbortSignal,
    options: Partial<Access> = {},
  ): Promise<Repository | null> {
    const access = { ...LOCAL_ACCESS, ...options };
    const { machine, timeoutMs } = access;
    const found = await withTimeLimit(timeoutMs, abort, (limit) => machine.find(directory, limit));
    const location = found && locationOf(found, machine);
    if (!location) return null;
    const repository = new Repository(location, access, abort);
    // The user's own filters run in the agent's directory, where one like `python -m tool` would find the agent's code.
    return location.isConfined ? repository.withoutFilters("lfs") : repository;
  }

  /** Creates an empty repository on Curfew's machine. */
  static async create(
    root: string,
    objectFormat: "sha1" | "sha256",
    abort: AbortSignal | undefined,
    timeoutMs: number,
  ): Promise<Repository> {
    const options = ["--template=", "--initial-branch=curfew-rescue", `--object-format=${objectFormat}`];
    const init = ["--git-dir=.git", "init", "--quiet", ...options];
    const result = await withTimeLimit(timeoutMs, abort, (limit) =>
      gitOutside(["-C", root, ...init], new Collector(), limit),
    );
    if (result.status !== 0) throw gitFailure(result);
    const repository = await Repository.open(root, abort, { timeoutMs });
    if (!repository) throw new Error(`git made no repository in ${root}`);
    return repository;
  }

  /** Opens the repository rooted at this folder, with the same restrictions. */
  async openNested(folder: string): Promise<Repository> {
    const root = path.join(this.root, decodeUtf8(folder)).replace(/\/$/, "");
    const nested = await Repository.open(root, this.abort, this.access);
    if (nested?.root !== root) throw new Error("it is not a repository that git can open");
    return nested;
  }

  /** The same repository with every filter but `kept` turned off, so that files are read and written as they are. */
  async withoutFilters(kept?: string): Promise<Repository> {
    const { stdout } = await this.attempt(["config", "-z", "--name-only", "--get-regexp", "^filter\\."]);
    const filters = new Set(stdout.split("\0").flatMap((key) => key.match(/^filter\..*(?=\.)/s) ?? []));
    if (kept) filters.delete(`filter.${kept}`);
    const off = [...filters].flatMap((filter): Setting[] => [
      [`${filter}.clean`, ""],
      [`${filter}.smudge`, ""],
      [`${filter}.process`, ""],
      [`${filter}.required`, "false"],
    ]);
    return new Repository(this.location, this.access, this.abort, [...this.settings, ...off], this.env);
  }

  /** Calls `use` with the same repository on an empty temporary index. */
  withTemporaryIndex<Result>(use: (repository: Repository) => Promise<Result>): Promise<Result> {
    const { location, access, abort, settings, env } = this;
    return this.machine.withIndexFile(location, (file) =>
      use(new Repository(location, access, abort, settings, { ...env, GIT_INDEX_FILE: file })),
    );
  }

  /** Writes git's output to `output`, and leaves it open. Only `abort` limits its time. */
  stream(
    args: string[],
    output: Writable,
    abort: AbortSignal,
    options: GitOptions = {},
  ): Promise<CommandResult> {
    const { input, wanted } = options;
    const env = { ...this.env, ...options.env };
    return this.machine.git(
      { location: this.location, args, settings: this.settings, env, input, wanted },
      output,
      abort,
    );
  }

  limited<Result>(work: (limit: AbortSignal) => Promise<Result>): Promise<Result> {
    return withTimeLimit(this.access.timeoutMs, this.abort, work);
  }

  async attempt(args: string[], options: GitOptions = {}): Promise<CommandResult & { stdout: string }> {
    const output = new Collector();
    const result = await this.limited((limit) => this.stream(args, output, limit, options));
    return { ...result, stdout: output.text(options.encoding) };
  }

  async git(args: string[], options?: GitOptions): Promise<string> {
    const result = await this.attempt(args, options);
    if (result.status !== 0) throw gitFailure(result);
    return result.stdout;
  }

  /** Sends NUL-terminated entries to a command's stdin, in as many calls as the machine's input limit needs. */
  async feed(args: string[], entries: string[]): Promise<void> {
    for (const batch of inBatches(entries, this.machine.maxInputBytes))
      await this.git(args, { input: `${batch.join("\0")}\0` });
  }

  /** Converts an absolute path to git's form: relative to the root, in latin1. */
  pathTo(file: string): string {
    return Buffer.from(path.relative(this.root, file)).toString("latin1");
  }

  kindsOf(paths: string[]): Promise<PathKind[]> {
    return this.limited((limit) => this.machine.kindsOf(this.root, paths, limit));
  }

  /** The commit that a revision names, or null, as for HEAD before the first commit. */
  async resolve(revision: string): Promise<string | null> {
    const result = await this.attempt(["rev-parse", "--quiet", "--verify", `${revision}^{commit}`]);
    if (result.status > 1) throw gitFailure(result);
    return result.status === 0 ? result.stdout.trim() : null;
  }
}
