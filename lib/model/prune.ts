// What the command line and the dashboard share of a prune.

import { chunks, sumBy, unique } from "@/lib/util/collections";
import { messageOf } from "@/lib/util/errors";
import { formatBytes, plural } from "@/lib/util/format";
import { everyPage } from "@/lib/util/query";
import type { Pruned, SnapshotPage, SnapshotView } from "./shapes/snapshots";

export const DEFAULT_PRUNE_AGE = "30d";

/** A browser sends its actions one at a time, so a long one would hold up a kill. */
const SNAPSHOTS_PER_CALL = 25;

/** All pages as one, oldest first. */
export async function everySnapshot(
  read: (cursor: string | null) => Promise<SnapshotPage>,
): Promise<SnapshotPage> {
  const unreachable: string[] = [];
  const snapshots = await everyPage("snapshots", async (cursor) => {
    const page = await read(cursor);
    unreachable.push(...page.unreachable);
    return page;
  });
  snapshots.sort((one, other) => one.takenAt.localeCompare(other.takenAt));
  return { snapshots, unreachable: unique(unreachable), next: null };
}

/** A call that fails after another has removed something ends the prune, and is the reason why the rest are kept. */
export async function pruneInBatches(
  ids: string[],
  prune: (ids: string[]) => Promise<Pruned>,
): Promise<Pruned> {
  const all: Pruned = { pruned: [], kept: [] };
  for (const batch of chunks(ids, SNAPSHOTS_PER_CALL)) {
    try {
      const { pruned, kept } = await prune(batch);
      all.pruned.push(...pruned);
      all.kept.push(...kept);
    } catch (error) {
      if (all.pruned.length === 0) throw error;
      const rest = ids.slice(all.pruned.length + all.kept.length);
      return { ...all, kept: [...all.kept, ...rest.map((id) => ({ id, reason: messageOf(error) }))] };
    }
  }
  return all;
}

/** Most snapshots are a few hundred bytes. */
export function formatSize(bytes: number): string {
  return bytes < 2 ** 10 ? `${bytes} B` : formatBytes(bytes);
}

export function countSnapshots(snapshots: SnapshotView[]): string {
  return `${plural(snapshots.length, "snapshot")} (${formatSize(sumBy(snapshots, ({ bytes }) => bytes))})`;
}
