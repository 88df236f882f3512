import { whyCannotBeAsked } from "@/lib/lifecycle/runs/can-be-asked";
import { activityOf } from "@/lib/lifecycle/runs/driver";
import { updateOperation } from "@/lib/store/operation-changes";
import { logFor } from "@/lib/store/operations";
import type { StepContext, StepFunction } from "./step";
import { hasStateToSave, writeHandoff } from "./write-handoff";

async function saveWhatIsKnown(context: StepContext): Promise<void> {
  if (hasStateToSave(context)) await writeHandoff(context, null, { pressesKeys: false });
}

/** Escalates a graceful kill to force if the agent has become unresponsive. */
export function orEscalate(step: StepFunction): StepFunction {
  return async (context) => {
    const { runtime, operation, agent } = context;
    const { options } = operation;
    if (options.escalated) return { status: "skipped", detail: "The kill escalated to force." };
    const isDue =
      options.escalate && !whyCannotBeAsked(runtime, agent) && activityOf(runtime, agent) === "unresponsive";
    if (!isDue) return step(context);
    if (options.escalationNeedsApproval) {
      if (await context.forceApproval.wasAsked()) return step(context);
      const asking = "It is unresponsive. Force has a stricter rule, so Curfew has asked for its approval.";
      await context.report({ detail: asking, commit: context.forceApproval.ask });
      return { status: "waiting", detail: asking };
    }
    await saveWhatIsKnown(context);
    const detail = `It is unresponsive, so the kill escalates to force. ${runtime.vitals.of(agent).reading.evidence}`;
    return {
      status: "skipped",
      detail,
      warnings: [detail],
      commit: async (tx) => {
        await updateOperation(tx, operation.id, { options: { ...options, escalated: true } });
        await logFor(tx, operation, agent, { type: "operation.escalated", summary: detail });
      },
    };
  };
}
