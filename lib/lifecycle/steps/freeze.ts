import { and, eq } from "drizzle-orm";
import { operations } from "@/db/schema";
import { whyUnfreezable } from "@/lib/backends/drivers/capability-checks";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { isKeptAfterExit, isLive } from "@/lib/model/phases";
import { updateAgent } from "@/lib/store/agents";
import { queueMessage } from "@/lib/store/messages";
import { logFor } from "@/lib/store/operations";
import { nameProcesses, processCount } from "@/lib/util/format";
import { CARRY_ON } from "./carry-on";
import { launch } from "./launch";
import { leaveSharedServer } from "./shared-turn";
import type { StepContext, StepResult } from "./step";

export async function freeze(context: StepContext): Promise<StepResult> {
  const { runtime, operation, agent } = context;
  if (!isLive(agent))
    return { status: "skipped", detail: "It is not running, so it is only marked as paused." };
  const driver = driverOf(runtime, agent);
  const obstacle = whyUnfreezable(driver, runOf(agent));
  if (obstacle || !driver.freezer)
    return {
      status: "failed",
      detail: `Curfew could not freeze it, and it is still running, though marked as paused. ${obstacle}`,
    };
  const { turn, warnings } = await leaveSharedServer(context);
  // Frozen, it could no longer be given the key that ends its turn.
  if (turn === "runs-on") return { status: "failed", detail: `It was not frozen. ${warnings.join(" ")}` };
  const { held, escaped, spared = [] } = await driver.freezer.freeze(runOf(agent));
  if (escaped.length > 0) {
    return {
      status: "failed",
      detail: `Curfew could not freeze it: ${nameProcesses(escaped)} ran on. It is still running, though marked as paused. Pause it by stopping it instead.`,
      commit: (tx) => updateAgent(tx, agent.id, { phase: "running", frozen: false }),
    };
  }
  if (held.length === 0)
    return { status: "skipped", detail: "It had just ended, so it is only marked as paused." };
  return {
    status: "succeeded",
    detail: `Stopped ${processCount(held.length)}, and checked that the freeze holds.`,
    receipt: { processes: held.map((process) => ({ ...process, signal: "SIGSTOP" })), spared },
    warnings,
    commit: async (tx) => {
      await updateAgent(tx, agent.id, { phase: "paused", frozen: true });
      await logFor(tx, operation, agent, { type: "agent.paused", summary: "Frozen in place." });
    },
  };
}

async function hasPauseEndedTurn({ runtime, agent }: StepContext): Promise<boolean> {
  if (!agent.gate || !agent.adopted) return false;
  const pauses = await runtime.db
    .select({ receipt: operations.receipt })
    .from(operations)
    .where(and(eq(operations.batchId, agent.gate.batchId), eq(operations.agentId, agent.id)));
  return pauses.some(({ receipt }) => receipt.wasMidTurn);
}

/** Undoes what the pause did: thaws a live agent, starts a stopped one, and leaves any other as it is. */
export async function resume(context: StepContext): Promise<StepResult> {
  const { runtime, operation, agent } = context;
  const diedWhilePausing = isKeptAfterExit(agent) && !agent.hibernatedInBatchId;
  if ((agent.phase === "paused" && !agent.frozen) || diedWhilePausing) return launch(context);
  if (!isLive(agent))
    return {
      status: "skipped",
      detail: `It stays ${agent.phase}: the pause only kept it from being started.`,
    };
  // Even if it looks running: something outside Curfew may have resumed only some of its processes.
  await driverOf(runtime, agent).freezer?.thaw(runOf(agent));
  const carriesOn = operation.options.continue !== false && (await hasPauseEndedTurn(context));
  return {
    status: "succeeded",
    detail: carriesOn ? "It is told to carry on with its turn." : "It carries on where it was.",
    commit: async (tx) => {
      await updateAgent(tx, agent.id, { phase: "running", frozen: false });
      if (carriesOn) await queueMessage(tx, operation, agent, { text: CARRY_ON, purpose: "carry-on" });
    },
  };
}
