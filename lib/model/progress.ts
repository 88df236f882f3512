import type { OperationStatus, Step, Verb } from "@/db/types";

export function isUnderWay(status: OperationStatus): boolean {
  return status === "running" || status === "blocked" || status === "awaiting-approval";
}

/** It is under way, or waits for its time. */
export function isOpen(status: OperationStatus): boolean {
  return isUnderWay(status) || status === "scheduled";
}

/** It only waits for the agent to end its turn. */
export function awaitsTurn({ steps }: { steps: Step[] }): boolean {
  return currentStep(steps)?.blockedOn === "turn";
}

export function currentStepIndex(steps: Step[]): number {
  return steps.findIndex(({ status }) => status !== "succeeded" && status !== "skipped");
}

export function currentStep(steps: Step[]): Step | undefined {
  return steps[currentStepIndex(steps)];
}

/** It is blocked, and only a person can unblock it. */
export function needsPerson({ status, steps }: { status: OperationStatus; steps: Step[] }): boolean {
  return status === "blocked" && currentStep(steps)?.needsPerson === true;
}

/** From here on signals may have been sent, so there is no going back. */
export function hasBegunToTerminate(steps: Step[]): boolean {
  return steps.some(({ name, status }) => name === "terminate" && status !== "pending");
}

/** The steps with the current one changed. */
export function withCurrentStep(steps: Step[], changes: Partial<Step>): Step[] {
  const current = currentStepIndex(steps);
  // `blockedOn` and `needsPerson` are cleared whenever the status changes.
  const lifted = changes.status ? { blockedOn: undefined, needsPerson: undefined } : {};
  return steps.map((step, index) => (index === current ? { ...step, ...lifted, ...changes } : step));
}

/** An operation blocked on its backend cannot continue, except a kill, which can be given up. */
export function canContinue({ verb, steps }: { verb: Verb; steps: Step[] }): boolean {
  return currentStep(steps)?.blockedOn !== "backend" || verb.endsWith("kill");
}
