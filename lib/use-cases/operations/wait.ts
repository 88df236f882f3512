import { and, eq, type SQL } from "drizzle-orm";
import { selectBuiltOnce } from "@/db/built-once";
import { isAnyOf } from "@/db/bulk";
import { operations } from "@/db/schema";
import type { Runtime } from "@/lib/runtime/runtime";
import { bestEffort } from "@/lib/util/wait";

const selectOneRunning = selectBuiltOnce((db, ids: SQL) =>
  db
    .select({ id: operations.id })
    .from(operations)
    .where(and(isAnyOf(operations.id, ids), eq(operations.status, "running")))
    .limit(1),
);

/** Resolves once none of these is running, or at the time limit, so that clients need not poll. */
export async function waitUntilNoneRunning(
  { db, changes, supervisor }: Runtime,
  ids: string[],
  limitMs: number,
): Promise<void> {
  const deadline = performance.now() + limitMs;
  const hasTime = (): boolean => performance.now() < deadline;
  let next = supervisor.stepsUnderWay.endOfAny(ids);
  do {
    for (; next && hasTime(); next = supervisor.stepsUnderWay.endOfAny(ids))
      await bestEffort(next, deadline - performance.now());
    next = changes.nextWrite();
  } while (hasTime() && (await selectOneRunning(db, ids)).length > 0);
}
