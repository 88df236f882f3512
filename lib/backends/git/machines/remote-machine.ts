import { randomUUID } from "node:crypto";
import type { Writable } from "node:stream";
import { Collector } from "@/lib/util/collector";
import { printfEscaped } from "@/lib/util/shell";
import { errorLineOf } from "../failure";
import { decodeUtf8 } from "../file-names";
import {
  type CommandResult,
  type FoundRepository,
  type GitCall,
  inBatches,
  type Location,
  type Machine,
  type PathKind,
} from "../machine";
import { COMMAND_TIMEOUT_MS, withTimeLimit } from "../time-limit";
import { FIND, gitScript, KINDS, NO_REPOSITORY, REMOVE, searchScript } from "./remote-scripts";

/** Runs a command where the agent is. Writes its output to `stdout`, and leaves that stream open. */
export type RemoteExec = (command: string[], stdout: Writable, abort: AbortSignal) => Promise<CommandResult>;

/** A container, a Pod or another host, which has `sh` and `git`. */
export class RemoteMachine implements Machine {
  readonly isRemote = true;
  readonly isConfined = false;
  /** Input travels as an argument, which Linux limits to 128 kB. Escaping makes it up to five times as long. */
  readonly maxInputBytes = 24_000;

  constructor(private readonly exec: RemoteExec) {}

  /** False where there is no repository. */
  async run(script: string, args: string[], output: Writable, abort: AbortSignal): Promise<boolean> {
    const { status, stderr } = await this.exec(["sh", "-c", script, "sh", ...args], output, abort);
    if (status === 0 || status === NO_REPOSITORY) return status === 0;
    throw new Error(errorLineOf(stderr) || `a command in it gave status ${status}`);
  }

  /** Returns the script's output as latin1, or null where there is no repository. */
  async ask(script: string, args: string[], abort?: AbortSignal): Promise<string | null> {
    const output = new Collector();
    const isThere = await withTimeLimit(COMMAND_TIMEOUT_MS, abort, (limit) =>
      this.run(script, args, output, limit),
    );
    return isThere ? output.text("latin1") : null;
  }

  async find(directory: string, abort: AbortSignal): Promise<FoundRepository | null> {
    const answer = await this.ask(FIND, [directory], abort);
    if (answer === null) return null;
    const [root = "", start = "", gitDirectory = "", commonDirectory = "", tree, names = "", ...config] =
      decodeUtf8(answer).split("\0");
    return {
      root,
      start,
      gitDirectory,
      commonDirectory,
      linkedTree: tree || null,
      markers: names.split("\n"),
      config: config.join("\0"),
      isAnotherUsers: false,
    };
  }

  git(call: GitCall, output: Writable, abort: AbortSignal): Promise<CommandResult> {
    const script = gitScript(call, `curfew-git-${randomUUID()}`);
    return this.exec(
      ["sh", "-c", script, "sh", call.location.root, printfEscaped(call.input ?? "")],
      output,
      abort,
    );
  }

  async kindsOf(root: string, paths: string[], abort: AbortSignal): Promise<PathKind[]> {
    const kinds = (await this.askAbout(KINDS, root, paths, abort)).split("\n").slice(0, -1);
    if (kinds.length !== paths.length) throw new Error("its answer about the files was cut short");
    return kinds as PathKind[];
  }

  async foldersWith(root: string, marker: string, folders: string[], abort: AbortSignal): Promise<string[]> {
    return (await this.askAbout(searchScript(marker), root, folders, abort)).split("\0").slice(0, -1);
  }

  /** In the git directory, because an image may have no /tmp to write to. */
  async withIndexFile<Result>(location: Location, use: (file: string) => Promise<Result>): Promise<Result> {
    const file = `${location.gitDirectory}/curfew-index-${randomUUID()}`;
    const remove = (): Promise<unknown> => this.ask(REMOVE, [file]).catch(() => {});
    const result = await use(file).catch((error) => {
      // Not awaited: the machine itself may be what failed.
      void remove();
      throw error;
    });
    await remove();
    return result;
  }

  private async askAbout(script: string, root: string, paths: string[], abort: AbortSignal): Promise<string> {
    let answer = "";
    for (const batch of inBatches(paths, this.maxInputBytes))
      answer += (await this.ask(script, [root, ...batch.map(printfEscaped)], abort)) ?? "";
    return answer;
  }
}
