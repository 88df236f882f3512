import fs from "node:fs";
import path from "node:path";
import type { Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { unique } from "@/lib/util/collections";
import { gitFailure } from "../failure";
import { decodeUtf8 } from "../file-names";
import type { RemoteMachine } from "../machines/remote-machine";
import { READ_WHOLE } from "../machines/remote-scripts";
import { Repository } from "../repository";
import { SNAPSHOT_TIMEOUT_MS } from "../time-limit";
import type { LeftOutPath } from "./saved";

interface Stash {
  commit: string;
  message: string;
}

/** Writes a file that only its owner can read, and resolves once it is flushed to disk. */
export async function download(file: string, fill: (output: Writable) => Promise<unknown>): Promise<void> {
  const output = fs.createWriteStream(file, { mode: 0o600, flush: true });
  await Promise.all([fill(output).finally(() => output.end()), finished(output)]);
}

/** Oldest first. Only the newest has a ref; the others are in that ref's log. */
export async function stashesOf(source: Repository): Promise<Stash[]> {
  if (!(await source.resolve("refs/stash"))) return [];
  const log = await source.git(["log", "--walk-reflogs", "--format=%H %gs", "refs/stash", "--"]);
  return [...log.matchAll(/^([0-9a-f]+) (.*)$/gm)]
    .map(([, commit = "", message = ""]) => ({ commit, message: message || "stash" }))
    .reverse();
}

/** Ends by reading every object back, which proves that the copy is complete. */
async function unpack(copy: Repository, bundle: string, stashes: Stash[]): Promise<void> {
  const heads = [...(await copy.git(["bundle", "unbundle", bundle])).matchAll(/^([0-9a-f]+) (\S+)$/gm)];
  // Another work tree's detached HEAD may be all that holds its commits.
  const updates = heads.map(([, commit, name = ""]) => {
    const ref = name.startsWith("refs/") ? name : `refs/curfew/heads/${commit}`;
    return `update ${ref} ${commit}\n`;
  });
  const input = Buffer.from(unique(updates).join("")).toString("latin1");
  await copy.git(["update-ref", "--no-deref", "--stdin"], { input });
  if (stashes.length > 0) await copy.git(["update-ref", "-d", "refs/stash"]);
  for (const { commit, message } of stashes)
    await copy.git(["update-ref", "--create-reflog", "-m", message, "refs/stash", commit]);
  await copy.git(["rev-list", "--objects", "--quiet", "--all", "--reflog"]);
}

/** Copies every ref and stash into a new repository at `folder`, by way of a bundle beside it. */
export async function copyRepository(
  machine: RemoteMachine,
  source: Repository,
  folder: string,
): Promise<Repository> {
  const { abort, location } = source;
  const bundle = `${folder}.bundle`;
  const stashes = await stashesOf(source);
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  await download(bundle, async (output) => {
    const args = ["bundle", "create", "-", "--all", ...stashes.map(({ commit }) => commit)];
    const result = await source.limited((limit) => source.stream(args, output, limit));
    if (result.status !== 0) throw gitFailure(result);
  });
  const isSha256 = location.formatFile.includes("\nobjectformat = sha256");
  const copy = await Repository.create(folder, isSha256 ? "sha256" : "sha1", abort, SNAPSHOT_TIMEOUT_MS);
  const shallow = (await machine.ask(READ_WHOLE, [`${location.commonDirectory}/shallow`], abort)) ?? "";
  if (/^([0-9a-f]+\n)+$/.test(shallow))
    fs.writeFileSync(path.join(copy.location.gitDirectory, "shallow"), shallow);
  await unpack(copy, bundle, stashes);
  return copy;
}

/** git-annex keeps contents outside git's objects, and only it knows which have another copy. */
export async function annexOf(source: Repository): Promise<LeftOutPath[]> {
  const objects = source.pathTo(`${source.location.commonDirectory}/annex/objects`);
  const [kind] = await source.kindsOf([objects]);
  return kind === "folder"
    ? [{ path: `${decodeUtf8(objects)}/`, reason: "git-annex's contents are not copied" }]
    : [];
}
