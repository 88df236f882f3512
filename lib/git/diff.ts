import { PassThrough, Readable } from "node:stream";
import { gitFailure, type Machine } from "./machine";
import { Repository } from "./repository";
import { openSnapshot, type Part, type StoredSnapshot } from "./saved";
import { type Diff, MAX_PATCH_CHARACTERS, Shortener } from "./shortener";

export type { Diff };

/** Plumbing is used throughout, because `git diff` refreshes the index. */
const PLAIN_PATCH = ["--patch", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"];

const MAX_REMOTE_BYTES = 10 * MAX_PATCH_CHARACTERS;
const ENDED_BY_SIGPIPE = 141;

/** Stops git once enough has been read. True if that, or the limit for a remote disk, cut the output. */
async function readInto(shortener: Shortener, repository: Repository, args: string[]): Promise<boolean> {
  const { isFull } = shortener;
  if (isFull.aborted) return true;
  const wanted = { bytes: MAX_REMOTE_BYTES };
  const ending = await repository
    .limited((limit) => repository.stream(args, shortener, AbortSignal.any([limit, isFull]), { wanted }))
    .catch((error) => {
      if (!isFull.aborted) throw error;
    });
  if (!ending || ending.status === ENDED_BY_SIGPIPE) return true;
  if (ending.status !== 0) throw gitFailure(args[0] ?? "", ending);
  return false;
}

/** Uncommitted changes to tracked files. */
export async function diffWorkingTree(directory: string, machine?: Machine): Promise<Diff | null> {
  const repository = await Repository.open(directory, undefined, machine && { machine });
  if (!repository || !(await repository.resolve("HEAD"))) return null;
  const read = async (source: Repository): Promise<Diff> => {
    const shortener = new Shortener();
    return shortener.result(await readInto(shortener, source, ["diff-index", ...PLAIN_PATCH, "HEAD", "--"]));
  };
  return read(repository).catch(async () => read(await repository.withoutFilters()));
}

/** A nested repository's files go by their path from the top, so that one patch holds them all. */
function diffArguments({ path, ref }: Part): string[] {
  const prefixes = [`--src-prefix=a/${path}`, `--dst-prefix=b/${path}`];
  return ["diff-tree", ...PLAIN_PATCH, ...prefixes, "--root", "--no-commit-id", ref];
}

/** What was uncommitted when the snapshot was taken, and the nested repositories that have lost their share. */
export async function diffSnapshot(snapshot: StoredSnapshot): Promise<Diff & { lost: string[] }> {
  const { parts, lost } = await openSnapshot(snapshot);
  const shortener = new Shortener();
  for (const part of parts) await readInto(shortener, part.repository, diffArguments(part));
  return { ...shortener.result(), lost };
}

/** The same, whole and byte for byte. If git fails midway the stream does too, and never just ends. */
export async function snapshotPatch(snapshot: StoredSnapshot): Promise<ReadableStream<Uint8Array>> {
  const { parts } = await openSnapshot(snapshot);
  const output = new PassThrough();
  const unread = new AbortController();
  output.on("close", () => unread.abort());
  const writeParts = async (): Promise<void> => {
    for (const part of parts) {
      const ending = await part.repository.stream(
        [...diffArguments(part), "--binary"],
        output,
        unread.signal,
      );
      if (ending.status !== 0) throw gitFailure("diff-tree", ending);
    }
  };
  writeParts().then(
    () => output.end(),
    (error) => output.destroy(error),
  );
  // By bytes: the default counts chunks, and would hold hundreds of megabytes for a slow reader.
  const strategy = new ByteLengthQueuingStrategy({ highWaterMark: 2 ** 20 });
  return Readable.toWeb(output, { strategy }) as ReadableStream<Uint8Array>;
}
