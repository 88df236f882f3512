import fs from "node:fs";
import { PGlite } from "@electric-sql/pglite";
import { NodeFS } from "@electric-sql/pglite/nodefs";

interface NodeStream {
  nfd?: number;
  node: unknown;
}

interface EmscriptenModule {
  NODEFS: {
    stream_ops: { fsync?: (stream: NodeStream) => number };
    realPath(node: unknown): string;
    tryFSOperation(operation: () => void): void;
  };
}

export function syncPath(path: string): void {
  const descriptor = fs.openSync(path, "r");
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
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

/** PGlite's own file system drops fsync. This leans on its internals, so a test counts the calls. */
class DurableFS extends NodeFS {
  override async init(...args: Parameters<NodeFS["init"]>): ReturnType<NodeFS["init"]> {
    const { emscriptenOpts } = await super.init(...args);
    const hook = (module: unknown): void => installFsync(module as EmscriptenModule);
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

export function startEngine(directory: string): Promise<PGlite> {
  return PGlite.create({
    fs: new DurableFS(directory),
    startParams: [
      ...PGlite.defaultStartParams.filter((param) => param !== "-F"),
      ...SETTINGS.flatMap((setting) => ["-c", setting]),
    ],
  });
}
