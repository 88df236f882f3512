import type { AgentRow } from "@/db/schema";
import { decodeUtf8 } from "@/lib/backends/git/file-names";
import { asideFolderOf, type Drift, type DriftedFile, driftOf } from "@/lib/backends/git/snapshots/drift";
import { putBack } from "@/lib/backends/git/snapshots/put-back";
import type { DriftView, RestoredView } from "@/lib/model/shapes/snapshots";
import { agentCall } from "@/lib/runtime/replicas/owner-call";
import type { Runtime } from "@/lib/runtime/runtime";
import { CurfewError, messageOf } from "@/lib/util/errors";
import { withDeadline } from "@/lib/util/wait";
import { isCopyOf, openRefStore } from "./repositories";
import { requireSnapshot } from "./snapshot";

const MAX_LISTED_FILES = 200;
/** The dashboard waits 15 s for its answer. */
const COMPARE_MS = 12_000;
const ORDER: DriftedFile["state"][] = ["missing", "changed", "set-aside", "back", "other"];

/** A snapshot that was copied out is compared where it was taken, if that disk still has it. */
async function compare(runtime: Runtime, agent: AgentRow, abort?: AbortSignal): Promise<Drift> {
  const snapshot = requireSnapshot(agent);
  const isRemote = isCopyOf(agent, snapshot.repository);
  const directory = isRemote ? null : snapshot.repository;
  const top = await openRefStore(runtime, agent, { directory, isRemote }, abort);
  if (!top && isRemote) throw new Error(`its disk on ${agent.backend} is gone or out of reach`);
  if (!top || (directory && top.root !== directory))
    throw new Error(`${directory} is gone, or is no longer a repository`);
  return driftOf(top, snapshot);
}

function viewDrift({ parts, lost }: Drift): DriftView {
  const files = parts
    .flatMap((part) => part.files.map(({ path, state }) => ({ path: part.path + decodeUtf8(path), state })))
    .concat(lost.map((path) => ({ path, state: "other" })))
    .sort((one, other) => ORDER.indexOf(one.state) - ORDER.indexOf(other.state));
  return {
    state: files.length > 0 ? "different" : "same",
    cause: null,
    headMoved: parts.some(({ headMoved }) => headMoved),
    files: files.slice(0, MAX_LISTED_FILES),
    fileCount: files.length,
    restorable: files.filter(({ state }) => state === "missing" || state === "changed").length,
    asideFolder: parts[0] ? asideFolderOf(parts[0].ref) : null,
  };
}

export function unknownDrift(error: unknown): DriftView {
  const cause = messageOf(error).replace(/\.$/, "");
  return {
    state: "unknown",
    cause,
    headMoved: false,
    files: [],
    fileCount: 0,
    restorable: 0,
    asideFolder: null,
  };
}

export const compareWithSnapshot = agentCall("rescue drift", ({ runtime }, agent) =>
  // A backend that is still connecting does not heed the signal.
  withDeadline(compare(runtime, agent, AbortSignal.timeout(COMPARE_MS + 1000)), COMPARE_MS).then(
    viewDrift,
    unknownDrift,
  ),
);

export const putFilesBack = agentCall("rescue restore", async ({ runtime }, agent): Promise<RestoredView> => {
  const { ref } = requireSnapshot(agent);
  const { failed, ...counts } = await compare(runtime, agent)
    .then(putBack)
    .catch((error) => {
      throw new CurfewError(
        "FAILED_PRECONDITION",
        `The files could not be put back (${messageOf(error).replace(/\.$/, "")}).`,
        "Nothing was overwritten. `curfew rescue --patch` or `--branch` may still get the work.",
      );
    });
  return {
    ...counts,
    asideFolder: asideFolderOf(ref),
    failed: failed.slice(0, MAX_LISTED_FILES),
    failedCount: failed.length,
  };
});
