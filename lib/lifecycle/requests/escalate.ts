import { eq } from "drizzle-orm";
import type { Reader, Transaction } from "@/db/database";
import { type AgentRow, type OperationRow, requests } from "@/db/schema";
import type { Runtime } from "@/lib/runtime/runtime";
import { recordBatch } from "./record";
import { requesterOf } from "./requester";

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
