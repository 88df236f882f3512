import { and, eq } from "drizzle-orm";
import { isAnyOf } from "@/db/bulk";
import { operations } from "@/db/schema";
import type { Runtime } from "@/lib/runtime/runtime";
import { bestEffort } from "@/lib/util/wait";

/** Resolves once none of these is running, or at the time limit, so that clients need not poll. */
export async function waitUntilNoneRunning(
  { db, changes, supervisor }: Runtime,
  ids: string[],
  limitMs: number,
): Promise<void> {
  const isRunning = and(isAnyOf(operations.id, ids), eq(operations.status, "running"));
  const deadline = performance.now() + limitMs;
  const hasTime = (): boolean => performance.now() < deadline;
  let next = supervisor.stepsUnderWay.endOfAny(ids);
  do {
    for (; next && hasTime(); next = supervisor.stepsUnderWay.endOfAny(ids))
      await bestEffort(next, deadline - performance.now());
    next = changes.nextWrite();
  } while (
    hasTime() &&
    (await db.select({ id: operations.id }).from(operations).where(isRunning).limit(1)).length > 0
  );
}
