import { and, count, eq, inArray, or } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { agents, workspaces } from "@/db/schema";
import { CurfewError } from "@/lib/util/errors";
import { plural } from "@/lib/util/format";

/** A frozen agent counts: it holds its memory, and unpausing it starts nothing. */
export async function countRunning(db: Reader, workspace: string): Promise<number> {
  const isLive = or(inArray(agents.phase, ["starting", "running"]), eq(agents.frozen, true));
  return (
    (
      await db
        .select({ count: count() })
        .from(agents)
        .where(and(eq(agents.workspace, workspace), isLive))
    )[0]?.count ?? 0
  );
}

/** Call it in the transaction that starts a run, so that concurrent starts cannot exceed the cap. */
export async function requireRoomUnderCap(db: Reader, workspace: string): Promise<void> {
  const [settings] = await db.select().from(workspaces).where(eq(workspaces.name, workspace)).for("update");
  const cap = settings?.policies.cap;
  if (cap === undefined || (await countRunning(db, workspace)) < cap) return;
  throw new CurfewError(
    "RESOURCE_EXHAUSTED",
    `The cap policy allows workspace ${workspace} ${plural(cap, "running agent")}.`,
    "Stop or hibernate one first, or ask an admin to raise the cap.",
  );
}
