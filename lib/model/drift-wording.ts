import { listSome, plural } from "@/lib/util/format";
import type { DriftView, RestoredView } from "./shapes/snapshots";

export const DRIFT_WORDS: Record<DriftView["files"][number]["state"], string> = {
  missing: "missing",
  changed: "not the agent's version",
  "set-aside": "the agent's version is set aside",
  back: "the agent had deleted it",
  other: "changed since",
};

/** Null where the directory matches. */
export function describeDrift({ state, cause, fileCount, headMoved }: DriftView): string | null {
  if (state === "same") return null;
  if (state === "unknown") return `The directory could not be compared with the snapshot (${cause}).`;
  const files = plural(fileCount, "file differs", "files differ");
  return `The directory no longer matches the snapshot: ${files}${headMoved ? ", and another commit is checked out" : ""}.`;
}

export function describeOffer({ files, asideFolder }: DriftView): string {
  const has = (state: string): boolean => files.some((file) => file.state === state);
  return [
    has("missing") && "Missing files go back to their places.",
    has("changed") && `Where another version is on disk it stays, and the agent's goes to ${asideFolder}.`,
    "Nothing is overwritten or deleted.",
  ]
    .filter(Boolean)
    .join(" ");
}

export function describeRestored({
  putBack,
  setAside,
  asideFolder,
  failed,
  failedCount,
}: RestoredView): string {
  const sentences = [
    putBack > 0 && `Put ${plural(putBack, "file")} back.`,
    setAside > 0 && `Put the agent's version of ${plural(setAside, "changed file")} in ${asideFolder}.`,
    failedCount > 0 && `${plural(failedCount, "file")} could not be written: ${listSome(failed)}.`,
  ];
  return sentences.filter(Boolean).join(" ") || "There was nothing to put back.";
}
