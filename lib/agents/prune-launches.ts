import fs from "node:fs";
import path from "node:path";
import { and, eq, inArray, lt } from "drizzle-orm";
import { agents } from "@/db/schema";
import type { Runtime } from "@/lib/runtime/runtime";
import { chunks } from "@/lib/util/collections";
import { deleteLaunch } from "./launch-file";

/** A killed agent's environment holds secrets, and is kept only for as long as a restart is likely. */
export async function pruneLaunches({ db, home, config, forgotten }: Runtime): Promise<void> {
  const ids = fs.existsSync(home.launches)
    ? fs.readdirSync(home.launches).map((file) => path.basename(file, ".json"))
    : [];
  const stillRunning = new Set([...forgotten.values()].map(({ id }) => id));
  const isExpired = and(
    eq(agents.phase, "terminated"),
    lt(agents.endedAt, new Date(Date.now() - config.limits.keepLaunch)),
  );
  for (const some of chunks(ids, 500)) {
    for (const { id } of await db
      .select({ id: agents.id })
      .from(agents)
      .where(and(inArray(agents.id, some), isExpired)))
      if (!stillRunning.has(id)) deleteLaunch(home, id);
  }
}
