import { isDeepStrictEqual } from "node:util";
import type { Transaction } from "@/db/database";
import { isOutage } from "@/db/outage";
import type { AgentRow, OperationRow } from "@/db/schema";
import type { Receipt } from "@/db/types";
import { isUnreachable } from "@/lib/backends/drivers/unreachable";
import { askToEscalate, hasAskedToEscalate } from "@/lib/lifecycle/requests/escalate";
import { driverOf } from "@/lib/lifecycle/runs/driver";
import { completeLaunch } from "@/lib/lifecycle/runs/launch";
import type { Progress, StepResult } from "@/lib/lifecycle/steps/step";
import { stepOf, summarise } from "@/lib/lifecycle/steps/verbs";
import { currentStep, currentStepIndex, isUnderWay, withCurrentStep } from "@/lib/model/progress";
import { stepLabel } from "@/lib/model/wording";
import { spendOf } from "@/lib/runtime/meters/readings";
import type { Runtime } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { writeTogether } from "@/lib/runtime/write-together";
import { getAgent } from "@/lib/store/agents";
import { closeOperation, getOperation, logFor, updateOperation } from "@/lib/store/operations";
import { asError } from "@/lib/util/batched";
import { explain } from "@/lib/util/errors";
import { type Wait, waitAfter, waitBeforeNextStep } from "./wait-between-steps";

const RETRIES = 3;
const RETRY_PAUSE_MS = 200;

async function recordWaiting(
  tx: Transaction,
  operation: OperationRow,
  agent: AgentRow,
  { status, detail, blockedOn, needsPerson = status === "blocked" }: StepResult,
): Promise<void> {
  const next = status === "blocked" ? "blocked" : "running";
  await updateOperation(tx, operation.id, {
    status: next,
    steps: withCurrentStep(operation.steps, { status: next, detail, blockedOn, needsPerson }),
  });
  const isNews =
    operation.status !== "blocked" || (needsPerson && !currentStep(operation.steps)?.needsPerson);
  if (next === "blocked" && isNews) {
    await logFor(tx, operation, agent, {
      type: "operation.blocked",
      summary: detail,
      data: { blockedOn, needsPerson },
    });
  }
}

/** Commits a step's end, its effect on the agent, its event and the next step's start, all together. */
async function recordStep(
  tx: Transaction,
  operation: OperationRow,
  agent: AgentRow,
  result: StepResult,
  spend: Receipt["spend"],
): Promise<void> {
  const { status, detail } = result;
  if (status === "waiting" || status === "blocked") return recordWaiting(tx, operation, agent, result);
  if (status === "cancelled") return closeOperation(tx, operation, agent, "cancelled", detail);

  const now = new Date().toISOString();
  const step = operation.steps[currentStepIndex(operation.steps)]?.name ?? "";
  const steps = withCurrentStep(operation.steps, { status, detail, endedAt: now });
  const warnings = [...operation.receipt.warnings, ...(result.warnings ?? [])];
  const receipt = { ...operation.receipt, ...result.receipt, warnings, ...(spend && { spend }) };
  const updated = { ...operation, steps, receipt };
  await result.commit?.(tx);

  if (status !== "failed" && currentStepIndex(steps) === -1) {
    return closeOperation(tx, updated, agent, "succeeded", summarise(updated, agent));
  }
  await logFor(tx, operation, agent, {
    type: `step.${status}`,
    summary: `${stepLabel({ name: step })}: ${detail}`,
    data: { step },
  });
  if (status === "failed") return closeOperation(tx, updated, agent, "failed", detail);
  await updateOperation(tx, operation.id, {
    status: "running",
    receipt,
    steps: withCurrentStep(steps, { status: "running", startedAt: now }),
  });
}

function isUnchanged(operation: OperationRow, { status, detail }: StepResult): boolean {
  const step = operation.steps[currentStepIndex(operation.steps)];
  const isWaiting = status === "waiting" || status === "blocked";
  return (
    isWaiting && step?.detail === detail && step.status === (status === "waiting" ? "running" : "blocked")
  );
}

/** Rereads the operation and runs its current step. Returns how long to wait, or null when it is over. */
async function advance(runtime: Runtime, id: string, abort: AbortSignal): Promise<Wait | null> {
  const operation = await getOperation(runtime.db, id);
  if (abort.aborted || !isUnderWay(operation.status)) return null;
  // A verb that arrives while the agent is starting needs its handle.
  const found = await getAgent(runtime.db, operation.agentId);
  if (!runtime.replicas.handles(found)) return null;
  const launchTrouble =
    found.pendingLaunch && (await completeLaunch(runtime, found.id).then(() => null, asError));
  if (launchTrouble && !isUnreachable(launchTrouble)) throw launchTrouble;
  const agent = found.pendingLaunch ? await getAgent(runtime.db, found.id) : found;
  // A start counts the other running agents against the cap, so it cannot share a transaction.
  const transact = operation.verb === "wake" || operation.verb === "unpause" ? write : writeTogether;

  /** Returns false, and changes nothing, once the operation has been superseded or cancelled. */
  const whileHolding = (
    change: (tx: Transaction, current: OperationRow) => Promise<void>,
  ): Promise<boolean> =>
    transact(runtime, async (tx) => {
      const current = await getOperation(tx, id);
      // A replica that has lost its backend may find that the next owner has moved on.
      const isHolding =
        isUnderWay(current.status) && currentStepIndex(current.steps) === currentStepIndex(operation.steps);
      if (isHolding) await change(tx, current);
      return isHolding;
    });

  async function report({ detail, receipt, commit }: Progress): Promise<void> {
    const isHolding = await whileHolding(async (tx, current) => {
      const steps = withCurrentStep(current.steps, { detail });
      await updateOperation(tx, id, { steps, receipt: { ...current.receipt, ...receipt } });
      await commit?.(tx);
    });
    if (!isHolding) throw new Error("The operation no longer holds its agent.");
  }

  // With its backend absent, a step would treat the terminal as closed and skip the handoff. A gate needs no backend.
  const trouble = launchTrouble || (!operation.verb.endsWith("pause") && driverOf(runtime, agent).absence);
  const forceApproval = {
    wasAsked: () => hasAskedToEscalate(runtime.db, operation),
    ask: (tx: Transaction) => askToEscalate(tx, runtime, operation, agent),
  };
  const step = trouble
    ? Promise.reject(trouble)
    : stepOf(operation)({ runtime, operation, agent, abort, report, forceApproval });
  const result = await step.catch((error): StepResult => {
    // An interrupted step has not failed: after a shutdown or an outage it runs again.
    abort.throwIfAborted();
    if (isOutage(error) || runtime.reserve?.state === "spent") throw error;
    if (isUnreachable(error))
      return { status: "blocked", blockedOn: "backend", detail: `${error.code}: ${error.message}` };
    return { status: "failed", detail: explain(error) };
  });
  if (!isUnchanged(operation, result)) {
    await whileHolding(async (tx, current) => {
      // A block that was lifted while its check ran must not come back.
      const isStale = result.status === "blocked" && !isDeepStrictEqual(current.options, operation.options);
      if (!isStale) await recordStep(tx, current, agent, result, spendOf(runtime, agent) ?? undefined);
    });
  }
  return waitAfter(result);
}

/** Runs an operation to its end. If the database keeps failing it gives up, and the next pass resumes. */
export async function runOperation(runtime: Runtime, id: string, abort: AbortSignal): Promise<void> {
  const { agentId } = await getOperation(runtime.db, id);
  for (let failures = 0; ; ) {
    const wait = await runtime.supervisor.mutex
      .runExclusive(agentId, () => advance(runtime, id, abort))
      .catch((error) => {
        if (abort.aborted || ++failures > RETRIES) throw error;
        return { ms: RETRY_PAUSE_MS };
      });
    if (wait === null) return;
    await waitBeforeNextStep(runtime, { id, agentId }, wait, abort);
  }
}
