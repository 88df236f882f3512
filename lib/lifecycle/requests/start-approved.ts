import { eq } from "drizzle-orm";
import type { Transaction } from "@/db/database";
import { operations, type RequestRow } from "@/db/schema";
import type { Requirement } from "@/db/types";
import { type Context, SUPERVISOR } from "@/lib/runtime/runtime";
import { closeOperation } from "@/lib/store/operations";
import { closeRequest, waitingUnder } from "@/lib/store/requests";
import { reachOf } from "@/lib/store/subtree";
import { allDone } from "@/lib/util/batched";
import { admit } from "./admission";
import { carryOut } from "./carry-out";
import type { Batch } from "./create";
import { requesterOf } from "./requester";
import { currentTargets } from "./sweep";
import { type Grant, termsFor } from "./terms";

function whyTooFewWereAsked(request: RequestRow, needed: Requirement[], { approval }: Grant): string | null {
  const askedIn = (name: string): Requirement[] =>
    request.requirements.filter(({ workspace }) => workspace === name);
  const unasked = needed.find(({ workspace }) => askedIn(workspace).length === 0);
  if (unasked)
    return `It now needs approval from workspace ${unasked.workspace} too, whose approvers were not asked.`;
  const restsOnOwner = ({ workspace, except }: Requirement): boolean =>
    Boolean(approval.reviewers?.some(({ id }) => id === except)) &&
    !askedIn(workspace).some((asked) => asked.except === except);
  return needed.some(restsOnOwner)
    ? `It now needs approval from someone other than the owner of ${request.actor.name}.`
    : null;
}

/**
 * Approves a request and starts its operations, on the named agents that are still in the same run and on
 * their subtrees as they are now. Returns why not, if it had to expire instead.
 */
export async function startApproved(
  tx: Transaction,
  approver: Context,
  request: RequestRow,
  grant: Grant,
): Promise<string | null> {
  const { verb, reason } = request;
  const ctx = await requesterOf(tx, approver.runtime, request);
  const options = {
    ...request.options,
    ...(request.escalation === "needs-approval" && { escalationNeedsApproval: true }),
  };
  const waiting = new Map((await waitingUnder(tx, request)).map((entry) => [entry.agent.id, entry]));
  const listed = await tx
    .select({ agentId: operations.agentId })
    .from(operations)
    .where(eq(operations.batchId, request.batchId));
  const refusedEarlier = new Set(listed.map(({ agentId }) => agentId).filter((id) => !waiting.has(id)));
  const reach = await reachOf(tx, verb, await currentTargets(tx, request));
  const agents = reach.agents.filter(({ id }) => !refusedEarlier.has(id));

  // The subtree may have grown, or a standing approval that covered a part of it may be gone.
  const { requirements } = await termsFor(tx, ctx, verb, agents, options);
  const summary = grant.approval.kind !== "override" && whyTooFewWereAsked(request, requirements, grant);
  if (summary) {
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

  const batch: Batch = { id: request.batchId, requestId: request.id, ctx, verb, reason, options };
  await allDone(
    agents.map(async (agent) => {
      const admission = await admit(tx, ctx, verb, agent, options);
      await carryOut(tx, batch, {
        agent,
        admission,
        spared: reach.spared,
        grant,
        approver,
        waiting: waiting.get(agent.id)?.operation,
      });
      waiting.delete(agent.id);
    }),
  );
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
