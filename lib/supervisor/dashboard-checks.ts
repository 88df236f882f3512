import { isNull } from "drizzle-orm";
import pLimit from "p-limit";
import { agents } from "@/db/schema";
import { findAdoptable } from "@/lib/agents/adoptable";
import { checkWork } from "@/lib/git/work";
import type { Runtime } from "@/lib/runtime/runtime";
import { keepOnly } from "@/lib/util/collections";

// These two feed only the screens, so they rest while no dashboard is open.

const WORK_MAX_AGE_MS = 10_000;

/** Keeps the fleet's Work column fresh. A kill never relies on it, and checks for itself. */
export function workWatcher(runtime: Runtime, abort: AbortSignal): () => Promise<void> {
  const checkedAt = new Map<string, number>();
  const limit = pLimit(2);
  return async () => {
    if (!runtime.changes.hasSubscribers) return;
    const rows = await runtime.db
      .selectDistinct({ directory: agents.directory })
      .from(agents)
      .where(isNull(agents.endedAt));
    const directories = rows.map(({ directory }) => directory);
    keepOnly(runtime.vitals.work, directories);
    keepOnly(checkedAt, directories);
    const isStale = (directory: string): boolean =>
      performance.now() - (checkedAt.get(directory) ?? Number.NEGATIVE_INFINITY) > WORK_MAX_AGE_MS;
    await limit.map(directories.filter(isStale), async (directory) => {
      runtime.vitals.work.set(directory, await checkWork(directory, abort));
      checkedAt.set(directory, performance.now());
      runtime.changes.publish("vitals");
    });
  };
}

export function adoptableWatcher(runtime: Runtime): () => Promise<void> {
  let previous = "";
  return async () => {
    if (!runtime.changes.hasSubscribers) return;
    const current = JSON.stringify(await findAdoptable(runtime));
    if (current !== previous) runtime.changes.publish("adoptable");
    previous = current;
  };
}
