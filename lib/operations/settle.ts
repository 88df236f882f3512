import type { Transaction } from "@/db/database";
import type { AgentRow, OperationRow } from "@/db/schema";
import { getAgent } from "@/lib/agents/store";
import { authorize } from "@/lib/auth/authorize";
import { CurfewError } from "@/lib/errors";
import { type Context, write } from "@/lib/runtime/runtime";
import { withCurrentStep } from "./progress";
import { childOperations } from "./steps/children-first";
import { closeOperation, getOperation, logFor, updateOperation } from "./store";
import { type OperationView, showOperation } from "./view";

async function unblock(
  tx: Transaction,
  operation: OperationRow,
  changes: Partial<OperationRow> = {},
): Promise<void> {
  const steps = withCurrentStep(operation.steps, { status: "running", detail: null });
  await updateOperation(tx, operation.id, { status: "running", steps, ...changes });
}

export async function allowDirty(
  tx: Transaction,
  ctx: Context,
  operation: OperationRow,
  agent: AgentRow,
): Promise<void> {
  await unblock(tx, operation, { options: { ...operation.options, allowDirty: true } });
  const summary = `${ctx.actor.name} chose to go ahead and keep a rescue snapshot.`;
  await logFor(tx, operation, agent, { type: "operation.continued", summary }, ctx);
}

/** A parent that is blocked by its children passes the word on to them. Its own work is still checked. */
async function proceed(
  tx: Transaction,
  ctx: Context,
  operation: OperationRow,
  agent: AgentRow,
): Promise<void> {
  const blocked = (await childOperations(tx, operation)).filter(
    (child) => child.operation.status === "blocked",
  );
  for (const child of blocked) await proceed(tx, ctx, child.operation, child.agent);
  await (blocked.length > 0 ? unblock(tx, operation) : allowDirty(tx, ctx, operation, agent));
}

async function settle(
  ctx: Context,
  id: string,
  decide: (tx: Transaction, operation: OperationRow, agent: AgentRow) => Promise<void>,
): Promise<{ operation: OperationView }> {
  authorize(ctx, "settle blocked operations");
  await write(ctx.runtime, async (tx) => {
    const operation = await getOperation(tx, id);
    if (operation.status !== "blocked") {
      throw new CurfewError(
        "FAILED_PRECONDITION",
        `That ${operation.verb} is not blocked: its status is ${operation.status}.`,
        "Only a blocked operation can be continued or cancelled.",
      );
    }
    await decide(tx, operation, await getAgent(tx, operation.agentId));
  });
  ctx.runtime.supervisor.advanceSoon();
  return showOperation(ctx, id);
}

export function continueOperation(ctx: Context, id: string): Promise<{ operation: OperationView }> {
  return settle(ctx, id, (tx, operation, agent) => proceed(tx, ctx, operation, agent));
}

async function withdraw(
  tx: Transaction,
  ctx: Context,
  operation: OperationRow,
  agent: AgentRow,
): Promise<void> {
  await closeOperation(
    tx,
    operation,
    agent,
    "cancelled",
    `Cancelled by ${ctx.actor.name}. The agent was not stopped.`,
  );
  for (const child of await childOperations(tx, operation)) {
    if (child.operation.status === "blocked") await withdraw(tx, ctx, child.operation, child.agent);
  }
}

export function cancelOperation(ctx: Context, id: string): Promise<{ operation: OperationView }> {
  return settle(ctx, id, (tx, operation, agent) => withdraw(tx, ctx, operation, agent));
}
