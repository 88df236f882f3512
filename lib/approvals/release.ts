import { eq } from "drizzle-orm";
import type { Transaction } from "@/db/database";
import { operations, type RequestRow } from "@/db/schema";
import { admit } from "@/lib/operations/admission";
import { carryOut } from "@/lib/operations/carry-out";
import type { Batch } from "@/lib/operations/create";
import { reachOf } from "@/lib/operations/reach";
import { closeOperation } from "@/lib/operations/store";
import { type Context, SUPERVISOR } from "@/lib/runtime/runtime";
import { closeRequest, waitingUnder } from "./store";
import { currentTargets } from "./sweep";
import type { Grant } from "./terms";

/**
 * Approves a request and starts its operations, on the named agents that are still in the same run and on
 * their subtrees as they are now. Returns why not, if it had to expire instead.
 */
export async function release(
  tx: Transaction,
  approver: Context,
  request: RequestRow,
  grant: Grant,
): Promise<string | null> {
  const { verb, reason, actor, channel, userId } = request;
  const { agents, spared } = await reachOf(tx, verb, await currentTargets(tx, request));
  const outsider = agents.find(({ workspace }) => !request.workspaces.includes(workspace));
  if (outsider) {
    const summary = `It would now reach ${outsider.name} in workspace ${outsider.workspace}, whose approvers were not asked.`;
    await closeRequest(tx, SUPERVISOR, request, { status: "expired", summary });
    return summary;
  }
  const { approval, detail } = grant;
  await closeRequest(tx, approver, request, {
    status: "approved",
    summary: detail,
    reason: approval.reason,
    overridden: approval.kind === "override",
  });

  const options = {
    ...request.options,
    ...(request.escalation === "needs-approval" && { escalationNeedsApproval: true }),
  };
  const ctx = { ...approver, actor, channel, userId, role: null };
  const batch: Batch = { id: request.batchId, requestId: request.id, ctx, verb, reason, options };
  const waiting = new Map((await waitingUnder(tx, request)).map((entry) => [entry.agent.id, entry]));
  const listed = await tx
    .select({ agentId: operations.agentId })
    .from(operations)
    .where(eq(operations.batchId, batch.id));
  const refusedEarlier = new Set(listed.map(({ agentId }) => agentId).filter((id) => !waiting.has(id)));

  for (const agent of agents.filter(({ id }) => !refusedEarlier.has(id))) {
    const admission = await admit(tx, ctx, verb, agent, options);
    await carryOut(tx, batch, {
      agent,
      admission,
      spared,
      grant,
      approver,
      waiting: waiting.get(agent.id)?.operation,
    });
    waiting.delete(agent.id);
  }
  for (const { operation, agent } of waiting.values())
    await closeOperation(
      tx,
      operation,
      agent,
      "expired",
      "It had changed by the time of the approval, and was not touched.",
    );
  return null;
}
