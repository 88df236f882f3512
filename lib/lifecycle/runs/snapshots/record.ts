import type { AgentRow } from "@/db/schema";
import type { RescueRef, WrittenRef } from "@/db/types";
import { messageOf } from "@/lib/util/errors";
import { listSome } from "@/lib/util/format";
import type { AgentSnapshot } from "./take";

// How a snapshot is stored and described, whether it was taken for a stop or after a crash.

const MAX_STORED_PATHS = 1000;
const MAX_NAMED_PATHS = 20;

function recordOf({
  repository,
  ref,
  isClean,
  leftOut,
  nested,
  outside,
  staged,
  secrets,
  others,
}: AgentSnapshot): RescueRef {
  return {
    repository,
    ref,
    isClean,
    nested,
    outside,
    leftOut: leftOut.slice(0, MAX_STORED_PATHS),
    leftOutCount: leftOut.length,
    staged: staged.slice(0, MAX_STORED_PATHS),
    secrets: secrets.slice(0, MAX_STORED_PATHS),
    others: others
      .filter(({ hasChanges }) => hasChanges)
      .map((other) => ({ repository: other.repository, ref: other.ref })),
  };
}

export function afterSnapshot(snapshot: AgentSnapshot): Partial<AgentRow> {
  return { rescue: recordOf(snapshot), rescueFailure: null, pendingRescue: null };
}

export function refsOf(snapshot: AgentSnapshot): WrittenRef[] {
  return [snapshot, ...snapshot.others].flatMap(({ written }) => written);
}

export function describeFailure(error: unknown): string {
  return `The rescue snapshot failed (${messageOf(error).replace(/\.$/, "")}).`;
}

export function describePruned({ at, by }: NonNullable<RescueRef["pruned"]>): string {
  return `Its rescue snapshot was pruned by ${by} on ${at.slice(0, 10)}.`;
}

/** An earlier snapshot stays, because it may be the only copy of something. */
export function afterFailure(error: unknown): Partial<AgentRow> {
  return { rescueFailure: describeFailure(error), pendingRescue: null };
}

/** Notes on secrets that must not be pushed, and on parts that are outside the snapshot's main commit. */
export function notesOn({
  nested = [],
  outside = [],
  staged = [],
  secrets = [],
  others = [],
}: RescueRef): string[] {
  const folders = listSome(
    nested.map(({ path }) => path),
    MAX_NAMED_PATHS,
  );
  return [
    secrets.length > 0 &&
      `Do not push this snapshot, or a branch made from it. It has files that may hold secrets, which its diff and patch leave out: ${listSome(secrets, MAX_NAMED_PATHS)}.`,
    ...others.map(({ repository, ref }) => `It has also been in ${repository}, whose snapshot is ${ref}.`),
    ...outside.map(({ path, repository, ref }) => `The work in ${path} is saved as ${ref} in ${repository}.`),
    nested.length > 0 && `A nested repository or submodule has a snapshot in its own repository: ${folders}.`,
    staged.length > 0 &&
      `Staged versions that differ from the files on disk are under the same ref with "-staged" added: ${listSome(staged, MAX_NAMED_PATHS)}.`,
  ].filter((note) => typeof note === "string");
}

export function describeSnapshot(snapshot: AgentSnapshot): { leftOut: string | undefined; notes: string[] } {
  const paths = snapshot.leftOut.map(({ path, reason }) => `${path} (${reason})`);
  return {
    leftOut:
      paths.length > 0
        ? `On disk but not in the rescue snapshot: ${listSome(paths, MAX_NAMED_PATHS)}.`
        : undefined,
    notes: notesOn(recordOf(snapshot)),
  };
}
