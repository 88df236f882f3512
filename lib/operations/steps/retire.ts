import { and, eq, gt, isNotNull, isNull, ne, or } from "drizzle-orm";
import { agents } from "@/db/schema";
import { purposeOf } from "@/lib/agents/disk";
import { isLive } from "@/lib/agents/phases";
import { driverOf, runOf } from "@/lib/agents/store";
import type { Others } from "@/lib/drivers/contract";
import type { StepContext } from "../step";

async function othersOn({ runtime, agent }: StepContext): Promise<Others> {
  const isPresent = or(isNull(agents.endedAt), isNotNull(agents.handle), gt(agents.survivors, 0));
  const others = await runtime.db
    .select({
      phase: agents.phase,
      frozen: agents.frozen,
      handle: agents.handle,
      survivors: agents.survivors,
    })
    .from(agents)
    .where(and(eq(agents.backend, agent.backend), ne(agents.id, agent.id), isPresent));
  // One that still has its handle has yet to have its work copied.
  if (others.some((other) => isLive(other) || other.handle || other.survivors > 0)) return "live";
  return others.length > 0 ? "stopped" : "none";
}

/** Lets the backend give up the container or machine. Returns what it did. */
export async function retire(context: StepContext): Promise<string | null> {
  const { runtime, operation, agent } = context;
  const terms = { purpose: purposeOf(operation.verb), others: () => othersOn(context) };
  return driverOf(runtime, agent).retire(runOf(agent), terms);
}
