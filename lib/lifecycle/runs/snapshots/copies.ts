// Finds and removes snapshots that were copied out. Each replica has those that it made in its own home.

import path from "node:path";
import pLimit from "p-limit";
import {
  type Copy,
  type CopyContents,
  contentsOf,
  listCopies,
  removeCopy,
  sizeOfCopy,
} from "@/lib/backends/git/snapshots/copies";
import { ownerCall } from "@/lib/runtime/replicas/owner-call";
import type { Runtime } from "@/lib/runtime/runtime";
import { CurfewError, messageOf } from "@/lib/util/errors";

export interface FoundCopy extends Copy {
  bytes: number;
  /** One for each of its folders. */
  contents: CopyContents[];
}

const COPIES_AT_ONCE = 4;

const rescuesOf = ({ home }: Runtime): string => path.join(home.root, "rescues");

export const findCopies = ownerCall("snapshot copies", ({ runtime }, agentIds: string[]) =>
  pLimit(COPIES_AT_ONCE).map(
    agentIds.flatMap((agentId) => listCopies(rescuesOf(runtime), agentId)),
    async (copy): Promise<FoundCopy> => ({
      ...copy,
      bytes: await sizeOfCopy(copy),
      contents: await Promise.all(copy.folders.map(contentsOf)),
    }),
  ),
);

export const removeCopyOf = ownerCall("remove copy", ({ runtime }, snapshot: string) =>
  removeCopy(rescuesOf(runtime), snapshot).catch((error) => {
    throw new CurfewError("FAILED_PRECONDITION", messageOf(error), "Look at the snapshots again.");
  }),
);
