import type { Transaction } from "@/db/database";
import type { AgentRow, OperationRow } from "@/db/schema";
import type { Receipt } from "@/db/types";
import type { StepResult } from "@/lib/lifecycle/steps/step";
import { summarise } from "@/lib/lifecycle/steps/verbs";
import { currentStep, currentStepIndex, withCurrentStep } from "@/lib/model/progress";
import { stepLabel } from "@/lib/model/wording";
import { updateOperation } from "@/lib/store/operation-changes";
import { closeOperation, logFor } from "@/lib/store/operations";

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

/** The operation as it is once its current step has ended, with the next one begun unless this one failed. */
export function afterStep(
  operation: OperationRow,
  result: StepResult,
  spend?: Receipt["spend"],
): OperationRow {
  const status = result.status as "succeeded" | "skipped" | "failed";
  const now = new Date().toISOString();
  const ended = withCurrentStep(operation.steps, { status, detail: result.detail, endedAt: now });
  const goesOn = status !== "failed" && currentStepIndex(ended) !== -1;
  const warnings = [...operation.receipt.warnings, ...(result.warnings ?? [])];
  return {
    ...operation,
    status: "running",
    steps: goesOn ? withCurrentStep(ended, { status: "running", startedAt: now }) : ended,
    receipt: { ...operation.receipt, ...result.receipt, warnings, ...(spend && { spend }) },
  };
}

/**
 * Commits the end of each step, its effect on the agent, its event and the next step's start, all together.
 * Returns whether the operation goes on.
 */
export async function recordSteps(
  tx: Transaction,
  stored: OperationRow,
  agent: AgentRow,
  results: StepResult[],
  spend: Receipt["spend"],
): Promise<boolean> {
  let operation = stored;
  const close = (outcome: "succeeded" | "failed" | "cancelled", summary: string): Promise<boolean> =>
    closeOperation(tx, operation, agent, outcome, summary).then(() => false);
  for (const result of results) {
    const { status, detail } = result;
    if (status === "waiting" || status === "blocked")
      return recordWaiting(tx, operation, agent, result).then(() => true);
    if (status === "cancelled") return close("cancelled", detail);
    const step = currentStep(operation.steps)?.name ?? "";
    operation = afterStep(operation, result, spend);
    await result.commit?.(tx);
    if (status !== "failed" && currentStepIndex(operation.steps) === -1)
      return close("succeeded", summarise(operation, agent));
    await logFor(tx, operation, agent, {
      type: `step.${status}`,
      summary: `${stepLabel({ name: step })}: ${detail}`,
      data: { step },
    });
    if (status === "failed") return close("failed", detail);
  }
  const { status, receipt, steps } = operation;
  await updateOperation(tx, operation.id, { status, receipt, steps });
  return true;
}
