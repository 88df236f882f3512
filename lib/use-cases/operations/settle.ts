import { and, eq } from "drizzle-orm";
import type { Transaction } from "@/db/database";
import { type AgentRow, agents, type OperationRow, operations } from "@/db/schema";
import type { Blocker } from "@/db/types";
import { giveUp } from "@/lib/lifecycle/requests/give-up";
import { unblock, waive } from "@/lib/lifecycle/requests/waive";
import { workDirectoryOf } from "@/lib/lifecycle/runs/disk";
import { unstoppedDescendants } from "@/lib/lifecycle/steps/children-first";
import { authorize } from "@/lib/model/authorize";
import { bringsBack } from "@/lib/model/phases";
import { currentStep, hasBegunToTerminate } from "@/lib/model/progress";
import type { OperationView } from "@/lib/model/shapes/operations";
import type { Context } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import { getAgent } from "@/lib/store/agents";
import { closeOperation, getOperation, scheduledAmong, waitingOperations } from "@/lib/store/operations";
import { descendantsOf, reachOf } from "@/lib/store/subtree";
import { cancelRequest } from "@/lib/use-cases/approvals/review";
import { showRequest } from "@/lib/use-cases/approvals/view";
import { CurfewError } from "@/lib/util/errors";
import { listSome } from "@/lib/util/format";
import { parseInput, reasonSchema } from "@/lib/util/parse";
import { showOperation } from "./view";

function blockerOf({ steps }: OperationRow): Blocker {
  return currentStep(steps)?.blockedOn ?? "work";
}

async function blockedBelow(
  tx: Transaction,
  operation: OperationRow,
  agent: AgentRow,
): Promise<{ operation: OperationRow; agent: AgentRow }[]> {
  const descendants =
    blockerOf(operation) === "children" ? await unstoppedDescendants(tx, operation, agent) : [];
  return descendants.flatMap(({ agent, stopper }) =>
    stopper?.status === "blocked" ? [{ operation: stopper, agent }] : [],
  );
}

/**
 * Continuing a parent that is blocked by its children continues them. Its own work is still checked, unless they share
 * a directory.
 */
async function proceed(
  tx: Transaction,
  ctx: Context,
  operation: OperationRow,
  agent: AgentRow,
): Promise<void> {
  const blocked = await blockedBelow(tx, operation, agent);
  const own = blockerOf(operation);
  if (own === "backend") return giveUp(tx, ctx, operation, agent);
  if (blocked.length === 0) return waive(tx, ctx, operation, agent, own);
  for (const child of blocked) {
    const blocker = blockerOf(child.operation);
    // Neither can be undone, so each must be chosen for that agent itself.
    if (blocker === "backend" || blocker === "loss")
      throw new CurfewError(
        "FAILED_PRECONDITION",
        `Its child ${child.agent.name} is blocked. ${currentStep(child.operation.steps)?.detail}`,
        `Settle that one itself: ${child.operation.id}.`,
      );
    await (blocker === "children"
      ? unblock(tx, child.operation)
      : waive(tx, ctx, child.operation, child.agent, blocker));
  }
  const isSameWork = blocked.some(
    (child) =>
      workDirectoryOf(child.agent) === workDirectoryOf(agent) && blockerOf(child.operation) === "work",
  );
  await (isSameWork ? waive(tx, ctx, operation, agent, "work") : unblock(tx, operation));
}

async function settle(
  ctx: Context,
  id: string,
  input: unknown,
  decide: (tx: Transaction, operation: OperationRow, agent: AgentRow) => Promise<void>,
): Promise<{ operation: OperationView }> {
  authorize(ctx, "settle blocked operations");
  const { reason } = parseInput(reasonSchema, input);
  await writeFor(ctx, async (tx) => {
    const operation = await getOperation(tx, id);
    if (operation.status !== "blocked") {
      throw new CurfewError(
        "FAILED_PRECONDITION",
        `That ${operation.verb} is not waiting for anyone: its status is ${operation.status}.`,
        "Only a blocked operation can be continued, and only a waiting one cancelled.",
      );
    }
    await decide(
      tx,
      { ...operation, reason: reason ?? operation.reason },
      await getAgent(tx, operation.agentId),
    );
  });
  ctx.runtime.supervisor.advanceSoon();
  return showOperation(ctx, id);
}

export function continueOperation(
  ctx: Context,
  id: string,
  input: unknown = {},
): Promise<{ operation: OperationView }> {
  return settle(ctx, id, input, (tx, operation, agent) => proceed(tx, ctx, operation, agent));
}

async function withdraw(
  tx: Transaction,
  ctx: Context,
  operation: OperationRow,
  agent: AgentRow,
): Promise<void> {
  const isStoppedChild = and(
    eq(operations.batchId, operation.batchId),
    eq(operations.status, "succeeded"),
    eq(agents.parentId, agent.id),
  );
  const stopped = await tx
    .select({ name: agents.name })
    .from(operations)
    .innerJoin(agents, eq(agents.id, operations.agentId))
    .where(isStoppedChild);
  const already =
    stopped.length > 0 ? ` Its child ${listSome(stopped.map(({ name }) => name))} already had been.` : "";
  const state = hasBegunToTerminate(operation.steps)
    ? "Its stop was not finished, so check its status."
    : "The agent was not stopped.";
  const summary = `Cancelled by ${ctx.actor.name}. ${state}`;
  const below = await blockedBelow(tx, operation, agent);
  await closeOperation(tx, operation, agent, "cancelled", summary + already, ctx);
  for (const child of below.filter((blocked) => blocked.operation.batchId === operation.batchId)) {
    await closeOperation(tx, child.operation, child.agent, "cancelled", summary, ctx);
  }
}

/** Cancels an operation that was set for later, with those of its batch on the agents below. */
async function callOff(ctx: Context, id: string, input: unknown): Promise<void> {
  const { reason } = parseInput(reasonSchema, input);
  await writeFor(ctx, async (tx) => {
    const { status, actor, verb, batchId, agentId } = await getOperation(tx, id);
    if (actor.id !== ctx.actor.id) authorize(ctx, "settle blocked operations");
    if (status !== "scheduled")
      throw new CurfewError(
        "FAILED_PRECONDITION",
        `That ${verb} has just started.`,
        "It is too late to cancel it.",
      );
    const root = await getAgent(tx, agentId);
    // A stop spares services and protected agents, and a wake does not.
    const reached = bringsBack(verb)
      ? [root, ...(await descendantsOf(tx, [agentId]))]
      : (await reachOf(tx, "kill", [root])).agents;
    for (const operation of scheduledAmong(await waitingOperations(tx))) {
      const agent = operation.batchId === batchId && reached.find(({ id }) => id === operation.agentId);
      const summary = `Cancelled by ${ctx.actor.name} before its time. The agent was not touched.`;
      if (agent)
        await closeOperation(
          tx,
          { ...operation, reason: reason ?? operation.reason },
          agent,
          "cancelled",
          summary,
          ctx,
        );
    }
  });
}

/** For one that waits for approval, this cancels its request, unless that names other agents too. */
export async function cancelOperation(
  ctx: Context,
  id: string,
  input: unknown = {},
): Promise<{ operation: OperationView }> {
  authorize(ctx, "request operations");
  const { status, requestId } = (await showOperation(ctx, id)).operation;
  if (status === "scheduled") {
    await callOff(ctx, id, input);
    return showOperation(ctx, id);
  }
  if (status === "awaiting-approval" && requestId) {
    if ((await showRequest(ctx, requestId)).request.targets.length > 1)
      throw new CurfewError(
        "FAILED_PRECONDITION",
        "Its request names other agents too.",
        `Cancel all of it with \`curfew requests cancel ${requestId}\`.`,
      );
    await cancelRequest(ctx, requestId, { comment: parseInput(reasonSchema, input).reason });
    return showOperation(ctx, id);
  }
  return settle(ctx, id, input, (tx, operation, agent) => withdraw(tx, ctx, operation, agent));
}
