import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import type { Disk } from "@/lib/backends/git/disk";
import { diskOf } from "@/lib/lifecycle/runs/disk";
import { presentAgents } from "@/lib/lifecycle/runs/present";
import type { Runtime } from "@/lib/runtime/runtime";
import { findAdoptable } from "@/lib/use-cases/agents/adoptable";
import { keepOnly, keyBy } from "@/lib/util/collections";
import { bestEffort } from "@/lib/util/wait";
import { fullPassInterval, Pace } from "./pace";

// These two loops only feed the screens, so they do nothing while no dashboard is open.

/** A check is several git calls, so it runs only once in this many passes over the fleet. */
const PASSES_PER_WORK_CHECK = 10;

/** A backend that hangs must not keep the others' columns stale. */
const WORK_CHECK_MS = 5000;

/** Keeps the fleet's Work column fresh. A kill never relies on it, and checks for itself. */
export function workWatcher(runtime: Runtime, abort: AbortSignal): () => Promise<void> {
  const checkedAt = new Map<string, number>();
  const limit = pLimit(2);
  const pace = new Pace();
  const { vitals, changes } = runtime;
  return async () => {
    if (!changes.isWatched || !pace.isDue) return;
    const registry = (await presentAgents(runtime)).filter(({ endedAt }) => !endedAt);
    const disks = keyBy(
      registry.map((agent) => diskOf(runtime, agent)),
      ({ id }) => id,
    );
    const own = new Set(
      registry.filter((agent) => runtime.replicas.handles(agent)).map((agent) => diskOf(runtime, agent).id),
    );
    pace.rest(disks.size);
    keepOnly(vitals.work, disks.keys());
    keepOnly(vitals.workCheckedAt, disks.keys());
    keepOnly(checkedAt, disks.keys());
    const staleBefore = performance.now() - PASSES_PER_WORK_CHECK * fullPassInterval(disks.size);
    const isStale = ({ id }: Disk): boolean => (checkedAt.get(id) ?? Number.NEGATIVE_INFINITY) < staleBefore;
    await limit.map(
      [...disks.values()].filter((disk) => own.has(disk.id) && isStale(disk)),
      async (disk) => {
        const work = await bestEffort(disk.checkWork(abort, "background"), WORK_CHECK_MS);
        if (work && !isDeepStrictEqual(work, vitals.work.get(disk.id))) changes.publish("vitals");
        if (work) vitals.recordWork(disk.id, work);
        checkedAt.set(disk.id, performance.now());
      },
    );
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
