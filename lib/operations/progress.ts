import type { OperationStatus, Step } from "@/db/types";

export function isUnderWay(status: OperationStatus): boolean {
  return status === "running" || status === "blocked" || status === "awaiting-approval";
}

export function currentStepIndex(steps: Step[]): number {
  return steps.findIndex(({ status }) => status !== "succeeded" && status !== "skipped");
}

/** From here on signals may have been sent, so there is no going back. */
export function hasBegunToTerminate(steps: Step[]): boolean {
  return steps.some(({ name, status }) => name === "terminate" && status !== "pending");
}

/** The steps with the current one changed. */
export function withCurrentStep(steps: Step[], changes: Partial<Step>): Step[] {
  const current = currentStepIndex(steps);
  return steps.map((step, index) => (index === current ? { ...step, ...changes } : step));
}
