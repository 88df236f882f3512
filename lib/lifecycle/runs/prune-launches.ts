import fs from "node:fs";
import path from "node:path";
import { and, eq, inArray, lt } from "drizzle-orm";
import { agents } from "@/db/schema";
import type { Home } from "@/lib/config/home";
import type { Runtime } from "@/lib/runtime/runtime";
import { chunks } from "@/lib/util/collections";
import { isOutOfSpace, readIfPresent, writePrivateFile } from "@/lib/util/files";
import { deleteLaunch } from "./launch-file";

/** Version 0.1.0 kept launches for ever. Their expiry counts from the upgrade, so that upgrading deletes none. */
function pruningSince(home: Home): Date {
  const stored = Date.parse(readIfPresent(home.pruningSince) ?? "");
  if (stored) return new Date(stored);
  const now = new Date();
  try {
    writePrivateFile(home.pruningSince, now.toISOString());
  } catch (error) {
    // A server must start on a full disk.
    if (!isOutOfSpace(error)) throw error;
  }
  return now;
}

/** An ended agent's environment holds secrets, and is kept only for as long as a wake or restart is likely. */
export async function pruneLaunches({ db, home, config, forgotten }: Runtime): Promise<void> {
  const ids = fs.existsSync(home.launches)
    ? fs.readdirSync(home.launches).map((file) => path.basename(file, ".json"))
    : [];
  const stillRunning = new Set([...forgotten.values()].map(({ id }) => id));
  const cutoff = new Date(Date.now() - config.limits.keepLaunch);
  const isExpired = and(
    lt(agents.endedAt, cutoff),
    pruningSince(home) < cutoff ? undefined : eq(agents.phase, "terminated"),
  );
  for (const some of chunks(ids, 500)) {
    for (const { id } of await db
      .select({ id: agents.id })
      .from(agents)
      .where(and(inArray(agents.id, some), isExpired)))
      if (!stillRunning.has(id)) deleteLaunch(home, id);
  }
}
