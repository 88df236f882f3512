import { whyUnfreezable } from "@/lib/backends/drivers/capability-checks";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { isKeptAfterExit, isLive } from "@/lib/model/phases";
import { updateAgent } from "@/lib/store/agents";
import { logFor } from "@/lib/store/operations";
import { processCount } from "@/lib/util/format";
import { launch } from "./launch";
import type { StepContext, StepResult } from "./step";
import { nameProcesses } from "./terminate";

export async function freeze({ runtime, operation, agent }: StepContext): Promise<StepResult> {
  if (!isLive(agent)) return { status: "skipped", detail: "It is not running, so it only gets the gate." };
  const driver = driverOf(runtime, agent);
  const obstacle = whyUnfreezable(driver, runOf(agent));
  if (obstacle || !driver.freezer)
    return {
      status: "failed",
      detail: `Curfew could not freeze it, and it is still running with its gate set. ${obstacle}`,
    };
  const { held, escaped, spared = [] } = await driver.freezer.freeze(runOf(agent));
  if (escaped.length > 0) {
    return {
      status: "failed",
      detail: `Curfew could not freeze it: ${nameProcesses(escaped)} ran on. It is still running, with its gate set. Pause it by stopping it instead.`,
      commit: (tx) => updateAgent(tx, agent.id, { phase: "running", frozen: false }),
    };
  }
  if (held.length === 0) return { status: "skipped", detail: "It had just ended, so it only gets the gate." };
  return {
    status: "succeeded",
    detail: `Stopped ${processCount(held.length)}, and checked that the freeze holds.`,
    receipt: { processes: held.map((process) => ({ ...process, signal: "SIGSTOP" })), spared },
    commit: async (tx) => {
      await updateAgent(tx, agent.id, { phase: "paused", frozen: true });
      await logFor(tx, operation, agent, { type: "agent.paused", summary: "Frozen in place." });
    },
  };
}

/** Undoes what the pause did: thaws a live agent, starts a stopped one, and leaves any other as it is. */
export async function resume(context: StepContext): Promise<StepResult> {
  const { runtime, agent } = context;
  const diedWhilePausing = isKeptAfterExit(agent) && !agent.hibernatedInBatchId;
  if ((agent.phase === "paused" && !agent.frozen) || diedWhilePausing) return launch(context);
  if (!isLive(agent))
    return { status: "skipped", detail: `It stays ${agent.phase}: the pause only set the gate.` };
  // Even if it looks running: something outside Curfew may have resumed only some of its processes.
  await driverOf(runtime, agent).freezer?.thaw(runOf(agent));
  return {
    status: "succeeded",
    detail: "It carries on where it was.",
    commit: (tx) => updateAgent(tx, agent.id, { phase: "running", frozen: false }),
  };
}
