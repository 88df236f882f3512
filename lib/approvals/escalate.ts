import { eq } from "drizzle-orm";
import type { Reader, Transaction } from "@/db/database";
import { type AgentRow, agents, type OperationRow, requests, tokens } from "@/db/schema";
import { recordBatch } from "@/lib/operations/record";
import type { Context, Runtime } from "@/lib/runtime/runtime";

export async function hasAskedToEscalate(db: Reader, operation: OperationRow): Promise<boolean> {
  return (
    (
      await db
        .select({ id: requests.id })
        .from(requests)
        .where(eq(requests.escalatesOperationId, operation.id))
    ).length > 0
  );
}

async function requesterOf(db: Reader, runtime: Runtime, { actor, channel }: OperationRow): Promise<Context> {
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

/** Asks for a force kill in the name of whoever asked for the kill. Once approved, it supersedes the kill. */
export async function askToEscalate(
  tx: Transaction,
  runtime: Runtime,
  operation: OperationRow,
  agent: AgentRow,
): Promise<void> {
  await recordBatch(tx, await requesterOf(tx, runtime, operation), [agent], {
    verb: "force-kill",
    reason: `It became unresponsive during a graceful kill.${operation.reason ? ` That kill's reason: ${operation.reason}` : ""}`,
    options: { allowDirty: false, stop: false, escalate: false },
    escalatesOperationId: operation.id,
  });
}
