import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import pLimit from "p-limit";
import { messageOf } from "@/lib/util/errors";
import { decodeUtf8 } from "../file-names";
import type { RemoteMachine } from "../machines/remote-machine";
import { READ_WHOLE } from "../machines/remote-scripts";
import type { Repository } from "../repository";
import { download } from "./copy-out";
import type { LeftOutPath } from "./saved";

/** By the specification of Git LFS, a pointer is smaller than this. */
const MAX_POINTER_BYTES = 1024;
const POINTER = /^version https?:\/\/\S+\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\nsize \d+\n/;
const COPIES_AT_ONCE = 4;

/** The LFS ids that unpushed commits point to, each with one of its paths. A push has uploaded the rest. */
async function unpushedPointers(copy: Repository): Promise<Map<string, string>> {
  const objects = await copy.git(
    [
      "rev-list",
      "--objects",
      `--filter=blob:limit=${MAX_POINTER_BYTES}`,
      "--all",
      "--reflog",
      "--not",
      "--remotes",
    ],
    { encoding: "latin1" },
  );
  const format = "%(objecttype) %(objectsize) %(rest)";
  const contents = await copy.git(["cat-file", `--batch=${format}`], { input: objects, encoding: "latin1" });
  const pointers = new Map<string, string>();
  for (let at = 0; at < contents.length; ) {
    const start = contents.indexOf("\n", at) + 1;
    const [, type, size, file = ""] = contents.slice(at, start - 1).match(/^(\w+) (\d+) (.*)$/s) ?? [];
    if (!size) throw new Error("git's list of objects could not be read");
    at = start + Number(size) + 1;
    const id = type === "blob" && contents.slice(start, at).match(POINTER)?.[1];
    if (id) pointers.set(id, decodeUtf8(file));
  }
  return pointers;
}

async function sha256Of(file: string): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(fs.createReadStream(file), hash);
  return hash.digest("hex");
}

/** A bundle holds only LFS pointers, so this copies their contents too. Returns what it could not copy. */
export async function copyLfsObjects(
  machine: RemoteMachine,
  source: Repository,
  copy: Repository,
): Promise<LeftOutPath[]> {
  const configured = (await source.attempt(["config", "--get", "lfs.storage"])).stdout.trim();
  const store = path.posix.resolve(source.location.commonDirectory, configured || "lfs", "objects");
  const [kind] = await source.kindsOf([source.pathTo(store)]);
  if (kind === "missing" || kind === "empty") return [];

  const copyOne = async ([id, name]: [string, string]): Promise<LeftOutPath[]> => {
    const place = path.join(id.slice(0, 2), id.slice(2, 4), id);
    const file = path.join(copy.location.gitDirectory, "lfs", "objects", place);
    try {
      fs.mkdirSync(path.dirname(file), { recursive: true });
      await download(file, (output) =>
        source.limited((limit) => machine.run(READ_WHOLE, [`${store}/${place}`], output, limit)),
      );
      if ((await sha256Of(file)) === id) return [];
      throw new Error(fs.statSync(file).size === 0 ? "it is not in the store" : "it is damaged");
    } catch (error) {
      fs.rmSync(file, { force: true });
      source.abort?.throwIfAborted();
      return [{ path: name, reason: `its LFS content was not copied: ${messageOf(error)}` }];
    }
  };
  return (await pLimit(COPIES_AT_ONCE).map([...(await unpushedPointers(copy))], copyOne)).flat();
}
