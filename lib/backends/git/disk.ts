import pLimit from "p-limit";
import { listSome } from "@/lib/util/format";
import { type Diff, diffWorkingTree } from "./diff";
import type { Machine } from "./machine";
import { localMachine } from "./machines/local-machine";
import type { Purpose } from "./queue";
import type { Repository } from "./repository";
import { type RescueSnapshot, type SnapshotOptions, takeRescueSnapshot } from "./snapshots/rescue";
import { wasTouchedSince } from "./touched";
import { checkWork, type RepositoryWork, type Work } from "./work";

/** An agent's directory, wherever that is. */
export interface Disk {
  /** Equal for two agents that work on the same files. */
  readonly id: string;
  /** Throws only when aborted. A failed check is the result "unreadable". */
  checkWork(abort?: AbortSignal, purpose?: Purpose): Promise<Work>;
  /** On this machine only: whether a check that began at this time is worth repeating. It starts no git. */
  wasTouchedSince?(work: RepositoryWork, sinceMs: number): boolean;
  diff(): Promise<Diff | null>;
  /** The snapshot is on Curfew's machine when this returns. Null where there is no repository. */
  rescue(
    name: string,
    abort?: AbortSignal,
    options?: Pick<SnapshotOptions, "isAtRisk">,
  ): Promise<RescueSnapshot | null>;
  /** Remote disks only: the first few names in the directory, without the hidden ones. */
  listFiles?(abort?: AbortSignal): Promise<string[]>;
  /** Remote disks only: the repository there that holds a folder, or with null the agent's directory. */
  openRemote?(folder: string | null, abort?: AbortSignal): Promise<Repository | null>;
  /** Remote disks only: a file that the agent wrote, or null. */
  readFile?(file: string, maxBytes: number): Promise<string | null>;
}

/** A warning for a directory that is in no repository: the agent may have cloned one inside it. */
export async function describeUnrescuedFiles(disk: Disk, abort?: AbortSignal): Promise<string | undefined> {
  const files = (await disk.listFiles?.(abort)) ?? [];
  if (files.length === 0) return undefined;
  return `Its directory is in no git repository, so nothing was copied out of it: ${listSome(files)}.`;
}

/** Separate queues, so that a slow remote copy delays no local snapshot, and a crashed agent's delays no stop. */
const QUEUES = {
  stop: { local: pLimit(8), remote: pLimit(8) },
  crash: { local: pLimit(8), remote: pLimit(8) },
};

/** Keeps a large batch from starting hundreds of gits at once. */
export function inSnapshotQueue<Result>(
  disk: Disk,
  cause: keyof typeof QUEUES,
  take: () => Promise<Result>,
): Promise<Result> {
  return QUEUES[cause][disk.readFile ? "remote" : "local"](take);
}

export function localDisk(directory: string, machine: Machine = localMachine): Disk {
  return {
    id: directory,
    checkWork: (abort, purpose = "stop") =>
      checkWork(directory, abort, { machine: machine.queuedAs?.(purpose) ?? machine }),
    wasTouchedSince,
    diff: () => diffWorkingTree(directory, machine),
    rescue: (name, abort) => takeRescueSnapshot(directory, name, abort, { machine }),
  };
}
