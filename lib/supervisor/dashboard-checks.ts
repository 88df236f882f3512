import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { findAdoptable } from "@/lib/agents/adoptable";
import { presentAgents } from "@/lib/agents/present";
import { checkWork } from "@/lib/git/work";
import type { Runtime } from "@/lib/runtime/runtime";
import { keepOnly, unique } from "@/lib/util/collections";
import { fullPassInterval, Pace } from "./pace";

// These two feed only the screens, so they rest while no dashboard is open.

/** A check is several git calls, so it is made once in this many looks at the fleet. */
const PASSES_PER_WORK_CHECK = 10;

/** Keeps the fleet's Work column fresh. A kill never relies on it, and checks for itself. */
export function workWatcher(runtime: Runtime, abort: AbortSignal): () => Promise<void> {
  const checkedAt = new Map<string, number>();
  const limit = pLimit(2);
  const pace = new Pace();
  const { vitals, changes } = runtime;
  return async () => {
    if (!changes.hasSubscribers || !pace.isDue) return;
    const directories = unique(
      (await presentAgents(runtime)).flatMap(({ endedAt, directory }) => (endedAt ? [] : directory)),
    );
    pace.rest(directories.length);
    keepOnly(vitals.work, directories);
    keepOnly(checkedAt, directories);
    const staleBefore = performance.now() - PASSES_PER_WORK_CHECK * fullPassInterval(directories.length);
    const isStale = (directory: string): boolean =>
      (checkedAt.get(directory) ?? Number.NEGATIVE_INFINITY) < staleBefore;
    await limit.map(directories.filter(isStale), async (directory) => {
      const work = await checkWork(directory, abort);
      if (!isDeepStrictEqual(work, vitals.work.get(directory))) changes.publish("vitals");
      vitals.work.set(directory, work);
      checkedAt.set(directory, performance.now());
    });
  };
}

export function adoptableWatcher(runtime: Runtime): () => Promise<void> {
  const pace = new Pace();
  let previous = "";
  return async () => {
    if (!runtime.changes.hasSubscribers || !pace.isDue) return;
    const current = JSON.stringify(await findAdoptable(runtime));
    if (current !== previous) runtime.changes.publish("adoptable");
    previous = current;
    pace.rest((await presentAgents(runtime)).length, 2);
  };
}
