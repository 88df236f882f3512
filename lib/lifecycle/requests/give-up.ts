import type { Transaction } from "@/db/database";
import type { AgentRow, OperationRow } from "@/db/schema";
import { hasEnded } from "@/lib/model/phases";
import { canContinue, withCurrentStep } from "@/lib/model/progress";
import { GIVEN_UP } from "@/lib/model/wording";
import type { Context } from "@/lib/runtime/runtime";
import { endRun } from "@/lib/store/agents";
import { withdrawMessages } from "@/lib/store/messages";
import { closeOperation, logFor } from "@/lib/store/operations";
import { CurfewError } from "@/lib/util/errors";

/**
 * For an agent whose backend is gone for good. Nothing was seen to end, so the kill fails and it is not `terminated`.
 */
export async function giveUp(
  tx: Transaction,
  ctx: Context,
  operation: OperationRow,
  agent: AgentRow,
): Promise<void> {
  if (!canContinue(operation))
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `A ${operation.verb} cannot go on without its backend.`,
      "Wait, or cancel it.",
    );
  const summary = `${ctx.actor.name} gave up on the backend ${agent.backend}. ${hasEnded(agent) ? "It has ended, but was not cleaned up after." : "Nothing was verified, and it may still be running."}`;
  const lost = {
    phase: "exited",
    exit: { code: null, signal: null },
    endedAt: new Date(),
    gate: null,
  } as const;
  await endRun(tx, agent.id, {
    ...(!hasEnded(agent) && lost),
    endedAt: agent.endedAt ?? lost.endedAt,
    handle: null,
    pendingLaunch: null,
    uncopied: false,
    wakeObstacle: GIVEN_UP,
  });
  await withdrawMessages(tx, agent.id);
  await logFor(tx, operation, agent, { type: "agent.abandoned", summary }, ctx);
  const steps = withCurrentStep(operation.steps, { status: "failed", endedAt: new Date().toISOString() });
  await closeOperation(tx, { ...operation, steps }, agent, "failed", summary, ctx);
}
