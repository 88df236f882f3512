import { eq } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { agents, tokens } from "@/db/schema";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import type { Origin } from "@/lib/store/log/append";

/** A context for whoever asked, used only to work out which approvals they need. It authorizes nothing. */
export async function requesterOf(
  db: Reader,
  runtime: Runtime,
  { actor, channel }: Origin,
): Promise<Context> {
  const [agent] = await db.select().from(agents).where(eq(agents.id, actor.id));
  const [token] = await db.select().from(tokens).where(eq(tokens.id, actor.id));
  const userId = actor.type === "person" ? actor.id : (token?.userId ?? null);
  return {
    runtime,
    actor,
    channel,
    userId,
    role: null,
    expiresAt: null,
    workspace: agent?.workspace ?? null,
  };
}
