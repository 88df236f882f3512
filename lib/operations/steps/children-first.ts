import { and, eq, ne } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { type AgentRow, agents, type OperationRow, operations } from "@/db/schema";
import { listSome } from "@/lib/util/format";
import type { StepFunction } from "../step";

interface ChildOperation {
  operation: OperationRow;
  agent: AgentRow;
}

/** The same batch's operations on this agent's children. */
export function childOperations(
  db: Reader,
  { id, batchId, agentId }: OperationRow,
): Promise<ChildOperation[]> {
  return db
    .select({ operation: operations, agent: agents })
    .from(operations)
    .innerJoin(agents, eq(agents.id, operations.agentId))
    .where(and(eq(operations.batchId, batchId), eq(agents.parentId, agentId), ne(operations.id, id)));
}

/** Holds a step back until the agent's children have been stopped. */
export function childrenFirst(step: StepFunction): StepFunction {
  return async (context) => {
    const children = await childOperations(context.runtime.db, context.operation);
    const named = (status: OperationRow["status"]): string =>
      listSome(
        children.filter(({ operation }) => operation.status === status).map(({ agent }) => agent.name),
      );
    if (named("cancelled"))
      return {
        status: "cancelled",
        detail: `Cancelled with its child ${named("cancelled")}. The agent was not stopped.`,
      };
    if (named("blocked"))
      return { status: "blocked", detail: `Children go first, and ${named("blocked")} is blocked.` };
    if (named("running"))
      return { status: "waiting", detail: `Children go first: waiting for ${named("running")}.` };
    return step(context);
  };
}
