import fs from "node:fs";
import path from "node:path";
import { Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { messageOf } from "@/lib/errors";
import { type Diff, MAX_PATCH_CHARACTERS, shortened } from "./diff";
import type { Disk } from "./disk";
import { BUNDLE, CHECK, COMMIT, DIFF, LIST, NO_REPOSITORY, READ } from "./far-scripts";
import { Repository } from "./repository";
import type { RescueSnapshot } from "./rescue";
import { nestedChanges, parseStatus, readable } from "./status";
import { describeRepository, type Work } from "./work";

/** Runs a command where the agent is, and writes its output to `stdout` without ending that. */
export type FarExec = (
  command: string[],
  stdout: Writable,
  abort: AbortSignal,
) => Promise<{ status: number; stderr: string }>;

export interface FarPlace {
  id: string;
  directory: string;
  exec: FarExec;
  /** The folder on Curfew's machine that takes the copies. */
  rescues: string;
}

const QUESTION_MS = 60_000;
const COPY_MS = 600_000;
const MAX_ANSWER_BYTES = 64 * 2 ** 20;

/** A directory in a container, a Pod or another machine. Its rescue snapshot is copied out as a git bundle. */
export class FarDisk implements Disk {
  readonly id: string;

  constructor(private readonly place: FarPlace) {
    this.id = place.id;
  }

  async checkWork(abort?: AbortSignal): Promise<Work> {
    try {
      const answer = await this.ask(CHECK, [this.place.directory], abort);
      if (answer === null) return { state: "no-repository" };
      const [root = "", unpushed, entries = "", ...status] = answer.split("\0");
      const { branch, files } = parseStatus(status);
      return describeRepository({
        root: readable(root),
        branch,
        files: files.map((file) => ({ ...file, path: readable(file.path) })),
        unpushed: Number(unpushed),
        hasMarker: (marker) => entries.split("\n").includes(marker),
      });
    } catch (error) {
      abort?.throwIfAborted();
      return { state: "unreadable", cause: messageOf(error).replace(/\.$/, "") };
    }
  }

  async diff(): Promise<Diff | null> {
    const patch = await this.ask(DIFF, [this.place.directory, String(4 * MAX_PATCH_CHARACTERS)]);
    return patch === null ? null : shortened(readable(patch));
  }

  async listFiles(abort?: AbortSignal): Promise<string[]> {
    return readable((await this.ask(LIST, [this.place.directory], abort)) ?? "")
      .split("\n")
      .filter(Boolean);
  }

  async readFile(file: string, maxBytes: number): Promise<string | null> {
    const text = await this.ask(READ, [file, String(maxBytes)]).catch(() => null);
    return text && readable(text);
  }

  async rescue(name: string, abort?: AbortSignal): Promise<RescueSnapshot | null> {
    const ref = `refs/curfew/rescue/${name}`;
    const answer = await this.ask(COMMIT, [this.place.directory, ref], abort);
    if (answer === null) return null;
    const [shallow = "", ...status] = answer.split("\0");
    const folder = path.join(this.place.rescues, name);
    const bundle = `${folder}.bundle`;
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const file = fs.createWriteStream(bundle, { mode: 0o600, flush: true });
    const written = finished(file);
    await Promise.all([
      this.run(BUNDLE, [this.place.directory], file, COPY_MS, abort).finally(() => file.end()),
      written,
    ]);
    await unpack(bundle, folder, ref, shallow, abort);
    const leftOut = nestedChanges(status).map((nested) => `${readable(nested)} (a repository of its own)`);
    return { repository: folder, ref, leftOut, submodules: [], bundle };
  }

  /** The answer holds one character per byte. Null where there is no repository. */
  private async ask(script: string, args: string[], abort?: AbortSignal): Promise<string | null> {
    let answer = "";
    const collector = new Writable({
      write(chunk: Buffer, _, done) {
        if (answer.length <= MAX_ANSWER_BYTES) answer += chunk.toString("latin1");
        done();
      },
    });
    const isThere = await this.run(script, args, collector, QUESTION_MS, abort);
    if (answer.length > MAX_ANSWER_BYTES) throw new Error("git's answer was too long to read");
    return isThere ? answer : null;
  }

  private async run(
    script: string,
    args: string[],
    stdout: Writable,
    timeoutMs: number,
    abort?: AbortSignal,
  ): Promise<boolean> {
    // Node 20 may collect an `AbortSignal.timeout` that only an `AbortSignal.any` refers to.
    const late = new AbortController();
    const timer = setTimeout(
      () => late.abort(new Error(`no answer within ${timeoutMs / 1000} s`)),
      timeoutMs,
    );
    const limit = AbortSignal.any([late.signal, ...(abort ? [abort] : [])]);
    const { status, stderr } = await this.place
      .exec(["sh", "-c", script, "sh", ...args], stdout, limit)
      .finally(() => clearTimeout(timer));
    if (status === 0 || status === NO_REPOSITORY) return status === 0;
    throw new Error(
      stderr.trim().split("\n").at(-1)?.slice(0, 300) || `a command in it gave status ${status}`,
    );
  }
}

/** Reading every object back is the proof that the copy is whole. */
async function unpack(
  bundle: string,
  folder: string,
  ref: string,
  shallow: string,
  abort?: AbortSignal,
): Promise<void> {
  const repository = await Repository.create(folder, abort);
  if (/^([0-9a-f]+\n)+$/.test(shallow))
    fs.writeFileSync(path.join(repository.gitDirectory, "shallow"), shallow);
  const heads = (await repository.git(["bundle", "unbundle", bundle])).matchAll(
    /^([0-9a-f]+) (refs\/\S+)$/gm,
  );
  const input = [...heads].map(([, commit, name]) => `update ${name} ${commit}\n`).join("");
  await repository.git(["update-ref", "--no-deref", "--stdin"], { input });
  await repository.git(["rev-list", "--objects", "--quiet", ref, "--all"]);
}
