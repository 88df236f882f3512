import type { Transaction } from "@/db/database";
import type { AgentRow, OperationRow } from "@/db/schema";
import type { OperationOptions, Receipt, Step, Verb } from "@/db/types";
import { stepNamesOf } from "@/lib/lifecycle/steps/verbs";
import type { Context } from "@/lib/runtime/runtime";
import type { Origin } from "@/lib/store/log/append";
import { takeUpOperation } from "@/lib/store/operation-changes";
import { closeOperation, insertOperation, logFor } from "@/lib/store/operations";
import { formatUtc } from "@/lib/util/format";
import { newId } from "@/lib/util/ids";
import { GATE_DETAIL, setGate } from "./set-gate";
import type { Grant } from "./terms";

/** What the operations of one call have in common. */
export interface Batch {
  id: string;
  /** Null if no approval had to be requested. */
  requestId: string | null;
  ctx: Context;
  verb: Verb;
  reason: string | null;
  options: OperationOptions;
  /** It changes nothing, and its caller has sent so many like it that it is counted instead of logged. */
  isOnlyCounted?: boolean;
}

/** One agent's part in a batch that is approved. */
export interface Approved {
  agent: AgentRow;
  grant: Grant;
  approver: Origin;
  /** Its existing operation, if it waited for approval or for its time. */
  waiting?: OperationRow;
}

type Fields = Pick<OperationRow, "status" | "steps"> & Partial<OperationRow>;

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

function step(name: string, status: Step["status"], detail: string | null = null): Step {
  const now = new Date().toISOString();
  return {
    name,
    status,
    startedAt: status === "pending" ? null : now,
    endedAt: status === "succeeded" ? now : null,
    detail,
  };
}

async function insert(tx: Transaction, batch: Batch, agent: AgentRow, fields: Fields): Promise<OperationRow> {
  const { ctx, verb, reason, options, requestId } = batch;
  const values = {
    id: newId("op"),
    batchId: batch.id,
    requestId,
    verb,
    agentId: agent.id,
    actor: ctx.actor,
    channel: ctx.channel,
    reason,
    options,
  };
  const operation = await insertOperation(tx, {
    ...values,
    approval: null,
    summary: null,
    endedAt: null,
    receipt: EMPTY_RECEIPT,
    createdAt: new Date(),
    ...fields,
  });
  if (batch.isOnlyCounted) return operation;
  await logFor(tx, operation, agent, {
    type: "operation.requested",
    summary: `${ctx.actor.name} asked to ${verb} ${agent.name}.`,
    data: { batchId: batch.id, options: operation.options },
  });
  return operation;
}

/** A pause that starts sets its gate here, before any step touches the agent. */
async function storeApproved(
  tx: Transaction,
  batch: Batch,
  { agent, grant, approver, waiting }: Approved,
  { steps: rest, ...others }: Fields,
): Promise<OperationRow> {
  const { approval, detail } = grant;
  const approvedEarlier = waiting?.status === "scheduled" ? waiting.steps[0] : undefined;
  const approvalStep = approvedEarlier ?? {
    ...step("approval", "succeeded", detail),
    ...(waiting && { startedAt: waiting.createdAt.toISOString() }),
  };
  const setsGate = batch.verb === "pause" && others.status !== "scheduled";
  const gateSteps = setsGate ? [step("set-gate", "succeeded", GATE_DETAIL)] : [];
  const fields = { approval, steps: [approvalStep, ...gateSteps, ...rest], ...others };
  if (waiting) await takeUpOperation(tx, { ...fields, id: waiting.id });
  const operation = waiting ? { ...waiting, ...fields } : await insert(tx, batch, agent, fields);
  const event = approvedEarlier
    ? ({ type: "operation.started", summary: "Its time has come." } as const)
    : ({ type: "operation.approved", summary: detail, data: { approval } } as const);
  await logFor(tx, operation, agent, event, approver);
  if (setsGate) await setGate(tx, operation, agent);
  return operation;
}

/** Stores an operation that locks no agent, and that the supervisor ignores, until its request is approved. */
export function awaitApproval(
  tx: Transaction,
  batch: Batch,
  agent: AgentRow,
  detail: string,
): Promise<OperationRow> {
  const later = stepNamesOf(batch.verb, batch.options).map((name) => step(name, "pending"));
  return insert(tx, batch, agent, {
    status: "awaiting-approval",
    steps: [step("approval", "running", detail), ...later],
  });
}

export function startOperation(
  tx: Transaction,
  batch: Batch,
  approved: Approved,
  options: OperationOptions,
  warnings: string[],
): Promise<OperationRow> {
  const steps = stepNamesOf(batch.verb, options).map((name, index) =>
    step(name, index === 0 ? "running" : "pending"),
  );
  return storeApproved(tx, batch, approved, {
    status: "running",
    steps,
    options,
    receipt: { ...EMPTY_RECEIPT, warnings },
  });
}

/** Stores an approved operation that locks no agent until its time. */
export async function scheduleOperation(
  tx: Transaction,
  batch: Batch,
  approved: Approved,
): Promise<OperationRow> {
  const steps = stepNamesOf(batch.verb, batch.options).map((name) => step(name, "pending"));
  const { at } = batch.options;
  const operation = await storeApproved(tx, batch, approved, {
    status: "scheduled",
    steps,
    options: batch.options,
  });
  await logFor(tx, operation, approved.agent, {
    type: "operation.scheduled",
    summary: `Set for ${formatUtc(at ?? "")}.`,
    data: { at },
  });
  return operation;
}

/** For a pause that arrives while the agent is being stopped: it only keeps it from being started, and ends at once. */
export async function recordGateOnly(
  tx: Transaction,
  batch: Batch,
  approved: Approved,
): Promise<OperationRow> {
  const operation = await storeApproved(tx, batch, approved, { status: "succeeded", steps: [] });
  await closeOperation(
    tx,
    operation,
    approved.agent,
    "succeeded",
    "It was already being stopped, so it was only marked as paused.",
  );
  return operation;
}

/** For a batch that changes nothing. */
export function countIfRepeated(batch: Batch, agents: AgentRow[]): void {
  const { ctx, verb, reason } = batch;
  const attempt = { kind: `${verb} (nothing new)`, content: [agents.map(({ id }) => id), reason], agents };
  batch.isOnlyCounted = !ctx.runtime.futileAttempts.admit(ctx, attempt);
}

/** In a batch, one agent's refusal is that agent's result and holds up no other. */
export async function recordRefusal(
  tx: Transaction,
  batch: Batch,
  agent: AgentRow,
  cause: string,
  waiting?: OperationRow,
): Promise<OperationRow> {
  const summary = `Refused. ${cause}`;
  if (batch.isOnlyCounted)
    return insert(tx, batch, agent, { status: "failed", steps: [], summary, endedAt: new Date() });
  const operation = waiting
    ? { ...waiting, steps: [] }
    : await insert(tx, batch, agent, { status: "failed", steps: [] });
  await closeOperation(tx, operation, agent, "failed", summary);
  return operation;
}
