import { and, eq, inArray, isNotNull, isNull, type SQL, sql } from "drizzle-orm";
import { selectBuiltOnce } from "@/db/built-once";
import type { Reader } from "@/db/database";
import { agents, deliveries, messages, operations } from "@/db/schema";
import { HOLDING_STATUSES } from "@/db/types";
import { isOpen } from "./messages";

export interface Job {
  kind: "operation" | "messages" | "launch" | "snapshot" | "delivery";
  /** The operation's id, or else the agent's. */
  id: string;
  agentId: string;
  backend: string;
  machine: string | null;
}

function agentsFor(kind: Job["kind"], condition: SQL | undefined): SQL {
  return sql`select ${kind}::text, ${agents.id}, ${agents.id}, ${agents.backend}, ${agents.machine}, 0
    from ${agents} where ${condition}`;
}

const WITH_MESSAGES = sql`${agents.id} in (select ${messages.agentId} from ${messages} where ${isOpen})`;

const JOBS = sql.join(
  [
    sql`select 'operation' as kind, ${operations.id} as id, ${agents.id} as agent_id, ${agents.backend}, ${agents.machine}, ${operations.seq}
      from ${operations} join ${agents} on ${agents.id} = ${operations.agentId}
      where ${inArray(operations.status, HOLDING_STATUSES)}`,
    agentsFor("messages", and(WITH_MESSAGES, eq(agents.phase, "running"))),
    agentsFor("launch", and(isNull(agents.endedAt), eq(agents.phase, "starting"))),
    agentsFor("snapshot", isNotNull(agents.pendingRescue)),
    sql`(select 'delivery', '', '', '', null, 0 from ${deliveries} where ${eq(deliveries.status, "pending")} limit 1)`,
  ],
  sql` union all `,
);

/** All the work that the tables hold, in one statement. Operations come oldest first, and one delivery stands for all. */
export const openJobs: (db: Reader) => Promise<Job[]> = selectBuiltOnce((db) =>
  db
    .select({
      kind: sql<Job["kind"]>`kind`,
      id: sql<string>`id`,
      agentId: sql<string>`agent_id`,
      backend: sql<string>`backend`,
      machine: sql<string | null>`machine`,
    })
    .from(sql`(${JOBS}) as jobs`)
    .orderBy(sql`seq`),
);
