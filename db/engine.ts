import fs from "node:fs";
import { PGlite } from "@electric-sql/pglite";
import { NodeFS } from "@electric-sql/pglite/nodefs";
import type { Reserve } from "./reserve";
import { syncPath } from "./sync-path";

interface NodeStream {
  nfd?: number;
  node: unknown;
}

interface EmscriptenModule {
  NODEFS: {
    stream_ops: {
      fsync?: (stream: NodeStream) => number;
      write(stream: NodeStream, buffer: unknown, offset: number, length: number, position: number): number;
    };
    realPath(node: unknown): string;
    tryFSOperation(operation: () => void): void;
  };
}

function installFsync({ NODEFS }: EmscriptenModule): void {
  NODEFS.stream_ops.fsync = (stream) => {
    NODEFS.tryFSOperation(() => {
      // Directories have no native descriptor.
      if (stream.nfd === undefined) syncPath(NODEFS.realPath(stream.node));
      else fs.fsyncSync(stream.nfd);
    });
    return 0;
  };
}

/** Emscripten's numbers for ENOSPC and EDQUOT. */
const NO_SPACE = [51, 19];

/**
 * PostgreSQL stops for good if a write to its WAL fails, so a write that finds no space takes some from the reserve.
 */
function installReserve({ NODEFS }: EmscriptenModule, reserve: Reserve): void {
  const { write } = NODEFS.stream_ops;
  NODEFS.stream_ops.write = (stream, buffer, offset, length, position) => {
    for (let done = 0; ; ) {
      try {
        done += write(stream, buffer, offset + done, length - done, position + done);
        if (done >= length) return done;
      } catch (error) {
        if (!NO_SPACE.includes((error as { errno: number }).errno) || !reserve.free(length)) throw error;
      }
    }
  };
}

/** PGlite's own file system drops fsync. This relies on its internals, so a test counts the calls. */
class DurableFS extends NodeFS {
  constructor(
    directory: string,
    private readonly reserve: Reserve,
  ) {
    super(directory);
  }

  override async init(...args: Parameters<NodeFS["init"]>): ReturnType<NodeFS["init"]> {
    const { emscriptenOpts } = await super.init(...args);
    const hook = (module: unknown): void => {
      installFsync(module as EmscriptenModule);
      installReserve(module as EmscriptenModule, this.reserve);
    };
    return { emscriptenOpts: { ...emscriptenOpts, preRun: [...(emscriptenOpts.preRun ?? []), hook] } };
  }
}

const SETTINGS = [
  "fsync=on",
  // The default, fdatasync, is a no-op in PGlite's runtime.
  "wal_sync_method=fsync",
  "shared_buffers=16MB",
  "min_wal_size=32MB",
  "max_wal_size=64MB",
  "timezone=UTC",
];

export async function startEngine(directory: string, reserve: Reserve): Promise<PGlite> {
  // PGlite would take a folder without this file for a new one, and start an empty database over what is left in it.
  if (fs.existsSync(directory) && !fs.existsSync(`${directory}/PG_VERSION`))
    throw new Error("It has no PG_VERSION.");
  return PGlite.create({
    fs: new DurableFS(directory, reserve),
    startParams: [
      ...PGlite.defaultStartParams.filter((param) => param !== "-F"),
      ...SETTINGS.flatMap((setting) => ["-c", setting]),
    ],
  });
}
