import { PassThrough, Readable, type Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { gitFailure } from "./failure";
import type { CommandResult, Machine } from "./machine";
import { localMachine } from "./machines/local-machine";
import { Redactor, type WithheldFile } from "./redactor";
import { Repository } from "./repository";
import { type Diff, MAX_PATCH_CHARACTERS, Shortener } from "./shortener";
import { changesOf, openSnapshot, type Part, type StoredSnapshot } from "./snapshots/saved";

export type { Diff };

/** Plumbing is used throughout, because `git diff` refreshes the index. */
const PLAIN_PATCH = [
  "--patch",
  "--no-renames",
  "--no-ext-diff",
  "--no-textconv",
  "--ignore-submodules=dirty",
];

const MAX_REMOTE_BYTES = 10 * MAX_PATCH_CHARACTERS;
const ENDED_BY_SIGPIPE = 141;

const WHY_WITHHELD = "it may hold secrets";

const noteForScreen = ({ header }: WithheldFile): string =>
  `${header}\nIts contents are not shown, because ${WHY_WITHHELD}.\n`;

/** `git apply` ignores a line like this. */
const noteForPatch = ({ path }: WithheldFile): string =>
  Buffer.from(`# Left out, because ${WHY_WITHHELD}: ${JSON.stringify(path)}\n`).toString("latin1");

/** A slow reader keeps its git running, which must not take a stop's place in the queue. */
const forReading = (machine: Machine = localMachine): Machine => machine.queuedAs?.("reading") ?? machine;

/** Every patch that git writes goes through this. It does not end `output`. */
async function redacted(
  output: Writable,
  replace: (file: WithheldFile) => string,
  write: (input: Writable) => Promise<CommandResult>,
): Promise<CommandResult> {
  const redactor = new Redactor(replace);
  redactor.pipe(output, { end: false });
  const giveUp = (): unknown => redactor.destroy();
  output.once("close", giveUp);
  try {
    const result = await write(redactor);
    await finished(redactor.end());
    return result;
  } finally {
    output.off("close", giveUp);
    redactor.unpipe(output);
  }
}

/** Stops git once enough has been read. Returns true if the output was cut, here or by MAX_REMOTE_BYTES. */
async function readInto(shortener: Shortener, repository: Repository, args: string[]): Promise<boolean> {
  const { isFull } = shortener;
  if (isFull.aborted) return true;
  const wanted = { bytes: MAX_REMOTE_BYTES };
  let hasOutput = false;
  const result = await repository
    .limited((limit) =>
      redacted(shortener, noteForScreen, (input) => {
        input.once("data", () => {
          hasOutput = true;
        });
        return repository.stream(args, input, AbortSignal.any([limit, isFull]), { wanted });
      }),
    )
    .catch((error) => {
      if (!isFull.aborted) throw error;
    });
  // Git gets SIGPIPE from a fetch that has failed too.
  if (!result || (result.status === ENDED_BY_SIGPIPE && hasOutput)) return true;
  if (result.status !== 0) throw gitFailure(result);
  return false;
}

/** Uncommitted changes to tracked files. */
export async function diffWorkingTree(directory: string, machine?: Machine): Promise<Diff | null> {
  const repository = await Repository.open(directory, undefined, { machine: forReading(machine) });
  if (!repository || !(await repository.resolve("HEAD"))) return null;
  const read = async (source: Repository): Promise<Diff> => {
    const shortener = new Shortener();
    return shortener.result(await readInto(shortener, source, ["diff-index", ...PLAIN_PATCH, "HEAD", "--"]));
  };
  return read(repository).catch(async () => read(await repository.withoutFilters()));
}

/** Prefixes a nested repository's paths with its folder, so that one patch can hold every repository. */
function diffArguments({ path, ref, isClean }: Part): string[] {
  const prefixes = [`--src-prefix=a/${path}`, `--dst-prefix=b/${path}`];
  return ["diff-tree", ...PLAIN_PATCH, ...prefixes, ...changesOf({ ref, isClean })];
}

/** The files that this part of a snapshot adds or changes, and that diffs hide as secrets. */
export async function withheldFrom(part: Part): Promise<string[]> {
  const { repository } = part;
  const paths: string[] = [];
  const redactor = new Redactor(({ path, isDeleted }) => {
    if (!isDeleted) paths.push(path);
    return "";
  }).resume();
  // No key file is this large, and a stop must not wait for the diff of a log.
  const args = ["-c", "core.bigFileThreshold=1m", ...diffArguments({ ...part, path: "" })];
  await repository.limited((limit) => repository.stream(args, redactor, limit));
  await finished(redactor.end());
  return paths.map((path) => part.path + path);
}

/** What was uncommitted when the snapshot was taken. `lost` lists nested repositories whose part is gone. */
export async function diffSnapshot(
  snapshot: StoredSnapshot,
  machine?: Machine,
): Promise<Diff & { lost: string[] }> {
  const { parts, lost } = await openSnapshot(snapshot, forReading(machine));
  const shortener = new Shortener();
  for (const part of parts) await readInto(shortener, part.repository, diffArguments(part));
  return { ...shortener.result(), lost };
}

/** The snapshot's full patch, byte for byte. If git fails midway, the stream errors instead of ending. */
export async function snapshotPatch(
  snapshot: StoredSnapshot,
  machine?: Machine,
): Promise<ReadableStream<Uint8Array>> {
  const { parts } = await openSnapshot(snapshot, forReading(machine));
  const output = new PassThrough();
  const unread = new AbortController();
  output.on("close", () => unread.abort());
  const writeParts = async (): Promise<void> => {
    for (const part of parts) {
      const result = await redacted(output, noteForPatch, (input) =>
        part.repository.stream([...diffArguments(part), "--binary"], input, unread.signal),
      );
      if (result.status !== 0) throw gitFailure(result);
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
