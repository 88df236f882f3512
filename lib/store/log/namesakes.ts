import { count, gt } from "drizzle-orm";
import { isAnyOf } from "@/db/bulk";
import type { Reader } from "@/db/database";
import { agents } from "@/db/schema";
import { unique } from "@/lib/util/collections";

/** Those of the names that more than one agent has, ended agents included. */
export async function sharedNames(db: Reader, names: string[]): Promise<Set<string>> {
  if (names.length === 0) return new Set();
  const rows = await db
    .select({ name: agents.name })
    .from(agents)
    .where(isAnyOf(agents.name, unique(names)))
    .groupBy(agents.name)
    .having(gt(count(), 1));
  return new Set(rows.map(({ name }) => name));
}
