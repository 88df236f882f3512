import { eq } from "drizzle-orm";
import type { Transaction } from "@/db/database";
import { type AgentRow, operations } from "@/db/schema";
import type { OperationOptions, Verb } from "@/db/types";
import { can } from "@/lib/model/permissions";
import { currentStep } from "@/lib/model/progress";
import type { Context } from "@/lib/runtime/runtime";
import { reachOf } from "@/lib/store/subtree";
import { allDone } from "@/lib/util/batched";
import { CurfewError, explain } from "@/lib/util/errors";
import { newId } from "@/lib/util/ids";
import { type Admission, admit, isForeign, needsReason } from "./admission";
import { carryOut } from "./carry-out";
import { type Batch, countIfRepeated, recordRefusal } from "./create";
import { openRequest } from "./open";
import { wouldGateIssue } from "./set-gate";
import { termsFor } from "./terms";

export interface Order {
  verb: Verb;
  reason: string | null;
  options: OperationOptions;
  escalatesOperationId?: string;
  /** To add to a batch instead of starting one. */
  batchId?: string;
  /** The ids of descendants that it must not reach. */
  except?: string[];
  /** Nobody is there to be told, so even a lone agent's refusal is stored as its failed operation. */
  isUnattended?: boolean;
}

export interface Recorded {
  batchId: string | null;
  requestId: string | null;
  operationIds: string[];
  repeated: string[];
  isOnlyCounted?: boolean;
}

interface Decision {
  agent: AgentRow;
  admission: Admission;
}

/**
 * A repeat needs no approval if it shows the caller nothing new, and changes nothing that they could not change
 * directly.
 */
export function needsApproval(
  ctx: Context,
  options: OperationOptions,
  { agent, admission }: Decision,
): boolean {
  if (admission.kind !== "repeat") return admission.kind !== "refuse";
  const isOwnAsk = admission.operation.actor.id === ctx.actor.id;
  const { allowDirty, acceptLoss } = options;
  if ((isForeign(ctx, agent) && !isOwnAsk) || wouldGateIssue(options, agent)) return true;
  const blocker = currentStep(admission.operation.steps)?.blockedOn;
  const isLifting =
    (blocker === "work" && allowDirty) ||
    (blocker === "loss" && acceptLoss === true) ||
    (blocker === "turn" && !options.afterTurn);
  return isLifting && !can(ctx, "settle blocked operations");
}

function requireReason({ ctx, verb, reason }: Batch, decisions: Decision[]): void {
  const responsive = decisions.find(
    ({ agent, admission }) =>
      (admission.kind === "start" || admission.kind === "later") && needsReason(ctx, verb, agent),
  );
  if (!responsive || reason) return;
  throw new CurfewError(
    "INVALID_ARGUMENT",
    `${responsive.agent.name} is responsive, so a force kill needs a reason.`,
    "Give one with --reason, or kill it gracefully.",
  );
}

async function holdForApproval(
  tx: Transaction,
  batch: Batch,
  named: AgentRow[],
  decisions: Decision[],
  escalatesOperationId?: string,
): Promise<Recorded> {
  const reached = decisions.filter(({ admission }) => admission.kind !== "refuse").map(({ agent }) => agent);
  // Includes agents that another operation is already handling: that one may be over by the time of the approval.
  const terms = await termsFor(tx, batch.ctx, batch.verb, reached, batch.options);
  const request = await openRequest(tx, batch, { named, reached, terms, escalatesOperationId });
  for (const { agent, admission } of request.batchId === batch.id ? decisions : [])
    if (admission.kind === "refuse")
      await recordRefusal(tx, { ...batch, requestId: request.id }, agent, explain(admission.error));
  const rows = await tx
    .select({ id: operations.id })
    .from(operations)
    .where(eq(operations.batchId, request.batchId))
    .orderBy(operations.seq);
  const operationIds = rows.map(({ id }) => id);
  return {
    batchId: request.batchId,
    requestId: request.id,
    operationIds,
    repeated: request.batchId === batch.id ? [] : operationIds,
    isOnlyCounted: batch.isOnlyCounted,
  };
}

/** Stores a verb on the named agents and their subtrees. It starts now if approved, and otherwise opens a request. */
export async function recordBatch(
  tx: Transaction,
  ctx: Context,
  named: AgentRow[],
  order: Order,
): Promise<Recorded> {
  const { verb, reason } = order;
  const { agents, spared } = await reachOf(tx, verb, named, order.except);
  const decisions = await allDone(
    agents.map(
      async (agent): Promise<Decision> => ({
        agent,
        admission: await admit(tx, ctx, verb, agent, order.options),
      }),
    ),
  );
  const [first] = decisions;
  if (named.length === 1 && first?.admission.kind === "refuse" && !order.isUnattended)
    throw first.admission.error;

  const batch: Batch = {
    id: order.batchId ?? newId("batch"),
    requestId: null,
    ctx,
    verb,
    reason,
    options: order.options,
  };
  requireReason(batch, decisions);
  const touched = decisions
    .filter((decision) => needsApproval(ctx, order.options, decision))
    .map(({ agent }) => agent);
  const terms = await termsFor(tx, ctx, verb, touched, order.options);
  const { grant } = terms;
  if (!grant) return holdForApproval(tx, batch, named, decisions, order.escalatesOperationId);

  const isFutile = decisions.every(({ admission: { kind } }) => kind === "refuse" || kind === "repeat");
  if (isFutile && agents.length > 0) countIfRepeated(batch, agents);
  const results = await allDone(
    decisions.map(({ agent, admission }) => {
      const mustAskForForce = terms.escalation === "needs-approval";
      if (admission.kind === "start" && mustAskForForce) admission.options.escalationNeedsApproval = true;
      const options = { ...batch.options, ...(mustAskForForce && { escalationNeedsApproval: true }) };
      return carryOut(tx, admission.kind === "later" ? { ...batch, options } : batch, {
        agent,
        admission,
        spared,
        grant,
        approver: ctx,
      });
    }),
  );
  // A repeated verb belongs to the batch that first asked for it.
  const [newest] = results.toSorted((a, b) => b.seq - a.seq);
  return {
    batchId: newest?.batchId ?? null,
    requestId: newest?.requestId ?? null,
    operationIds: results.map(({ id }) => id),
    repeated: decisions.flatMap(({ admission }) =>
      admission.kind === "repeat" ? [admission.operation.id] : [],
    ),
    isOnlyCounted: batch.isOnlyCounted,
  };
}
