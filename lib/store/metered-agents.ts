import { isAnyOf } from "@/db/bulk";
import type { Reader } from "@/db/database";
import { type AgentRow, agents } from "@/db/schema";
import { keyBy, unique } from "@/lib/util/collections";

/** What an agent's task and spend are worked out from. */
export const METERED_COLUMNS = {
  id: agents.id,
  phase: agents.phase,
  frozen: agents.frozen,
  metered: agents.metered,
  task: agents.task,
  askedTask: agents.askedTask,
};

export type MeteredRow = Pick<AgentRow, keyof typeof METERED_COLUMNS>;

export async function meteredAgents(db: Reader, ids: string[]): Promise<Map<string, MeteredRow>> {
  if (ids.length === 0) return new Map();
  const rows = await db
    .select(METERED_COLUMNS)
    .from(agents)
    .where(isAnyOf(agents.id, unique(ids)));
  return keyBy(rows, ({ id }) => id);
}
