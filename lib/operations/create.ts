import type { Transaction } from "@/db/database";
import { type AgentRow, type OperationRow, operations } from "@/db/schema";
import type { Approval, OperationOptions, Receipt, Step, Verb } from "@/db/types";
import { updateAgent } from "@/lib/agents/store";
import type { Context } from "@/lib/runtime/runtime";
import { newId } from "@/lib/util/ids";
import { closeOperation, logFor } from "./store";
import { stepNamesOf } from "./verbs";

/** What the operations of one request have in common. */
export interface Batch {
  id: string;
  ctx: Context;
  verb: Verb;
  reason: string | null;
  options: OperationOptions;
}

const EMPTY_RECEIPT: Receipt = {
  processes: [],
  survivors: [],
  spared: [],
  containers: [],
  containment: null,
  rescueRef: null,
  repository: null,
  handoff: null,
  screenHash: null,
  warnings: [],
};

function approvalFor({ actor }: Context): { approval: Approval; detail: string } {
  if (actor.type === "person") {
    const detail = `Confirmed by ${actor.name}, the sole operator.`;
    return { approval: { kind: "confirmation", by: actor }, detail };
  }
  const covered =
    actor.type === "agent"
      ? "an agent may act on itself and on what it spawned"
      : "the demo ends with the server";
  return { approval: { kind: "standing", by: actor }, detail: `Covered by a standing approval: ${covered}.` };
}

function doneStep(name: string, detail: string): Step {
  const now = new Date().toISOString();
  return { name, status: "succeeded", startedAt: now, endedAt: now, detail };
}

async function insert(
  tx: Transaction,
  batch: Batch,
  agent: AgentRow,
  fields: Pick<OperationRow, "status" | "steps"> & Partial<OperationRow>,
): Promise<OperationRow> {
  const { ctx, verb, reason, options } = batch;
  const values = {
    id: newId("op"),
    batchId: batch.id,
    verb,
    agentId: agent.id,
    actor: ctx.actor,
    channel: ctx.channel,
    reason,
    options,
  };
  const [operation] = await tx
    .insert(operations)
    .values({ ...values, receipt: EMPTY_RECEIPT, createdAt: new Date(), ...fields })
    .returning();
  if (!operation) throw new Error("The operation was not stored.");
  await logFor(tx, operation, agent, {
    type: "operation.requested",
    summary: `${ctx.actor.name} asked to ${verb} ${agent.name}.`,
    data: { batchId: batch.id, options: operation.options },
  });
  return operation;
}

/** An earlier gate stays, so that lifting this pause does not lift another. */
async function setGate(tx: Transaction, operation: OperationRow, agent: AgentRow): Promise<void> {
  const { actor, reason, batchId } = operation;
  const outranks = actor.type === "person" && agent.gate?.by.type !== "person";
  if (agent.gate && !outranks) return;
  await updateAgent(tx, agent.id, { gate: { by: actor, reason, at: new Date().toISOString(), batchId } });
  await logFor(tx, operation, agent, { type: "gate.set", summary: "Nothing may wake it or spawn under it." });
}

/** Stores an approved operation. A pause sets its gate here, before any step touches the agent. */
async function insertApproved(
  tx: Transaction,
  batch: Batch,
  agent: AgentRow,
  rest: Step[],
  fields: Pick<OperationRow, "status"> & Partial<OperationRow>,
): Promise<OperationRow> {
  const { approval, detail } = approvalFor(batch.ctx);
  const gateSteps =
    batch.verb === "pause" ? [doneStep("set-gate", "Nothing may wake it or spawn under it.")] : [];
  const operation = await insert(tx, batch, agent, {
    approval,
    steps: [doneStep("approval", detail), ...gateSteps, ...rest],
    ...fields,
  });
  await logFor(tx, operation, agent, { type: "operation.approved", summary: detail, data: { approval } });
  if (batch.verb === "pause") await setGate(tx, operation, agent);
  return operation;
}

export function startOperation(
  tx: Transaction,
  batch: Batch,
  agent: AgentRow,
  options: OperationOptions,
  warnings: string[],
): Promise<OperationRow> {
  const steps = stepNamesOf(batch.verb, options).map(
    (name, index): Step => ({
      name,
      status: index === 0 ? "running" : "pending",
      startedAt: index === 0 ? new Date().toISOString() : null,
      endedAt: null,
      detail: null,
    }),
  );
  return insertApproved(tx, batch, agent, steps, {
    status: "running",
    options,
    receipt: { ...EMPTY_RECEIPT, warnings },
  });
}

/** A pause that arrives while the agent is being stopped. It holds nothing, so it is over at once. */
export async function recordGateOnly(tx: Transaction, batch: Batch, agent: AgentRow): Promise<OperationRow> {
  const operation = await insertApproved(tx, batch, agent, [], { status: "succeeded" });
  await closeOperation(
    tx,
    operation,
    agent,
    "succeeded",
    "It was already being stopped, so only the gate was set.",
  );
  return operation;
}

/** In a batch, one agent's refusal is that agent's result and holds up no other. */
export async function recordRefusal(
  tx: Transaction,
  batch: Batch,
  agent: AgentRow,
  cause: string,
): Promise<OperationRow> {
  const operation = await insert(tx, batch, agent, { status: "failed", steps: [] });
  await closeOperation(tx, operation, agent, "failed", `Refused. ${cause}`);
  return operation;
}
