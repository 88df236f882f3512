import { eq, inArray, sql } from "drizzle-orm";
import { selectBuiltOnce } from "@/db/built-once";
import { type AgentRow, agents, type OperationRow, operations } from "@/db/schema";
import { HOLDING_STATUSES } from "@/db/types";
import { keyBy } from "@/lib/util/collections";
import { cachedUntilWrite } from "./revisions";

/** An operation that holds its agent, and that agent's phase. `steps` is empty unless it is blocked. */
export type Holder = Pick<OperationRow, "id" | "agentId" | "status" | "steps"> & Pick<AgentRow, "phase">;

const selectHolders = selectBuiltOnce((db) => {
  const { id, agentId, status } = operations;
  const steps = sql`case when ${status} = 'blocked' then ${operations.steps} else '[]' end`.mapWith(
    operations.steps,
  );
  return db
    .select({ id, agentId, status, steps, phase: agents.phase })
    .from(operations)
    .innerJoin(agents, eq(agents.id, agentId))
    .where(inArray(status, HOLDING_STATUSES));
});

/** By agent id. Every operation that waits looks here after a write, so they share one statement. */
export const holdersOf = cachedUntilWrite(
  async ({ db }): Promise<Map<string, Holder>> => keyBy(await selectHolders(db), (row) => row.agentId),
);
