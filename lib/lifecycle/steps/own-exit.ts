// An agent can die by itself during a hibernate or pause. The remaining steps still run, to end what it left and save
// its work, but the log must not attribute that death to Curfew.

import type { Driver, Observation, Run } from "@/lib/backends/drivers/contract";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { markExited } from "@/lib/lifecycle/runs/exit";
import { isLive } from "@/lib/model/phases";
import { updateOperation } from "@/lib/store/operation-changes";
import { batched } from "@/lib/util/batched";
import { describeExit } from "@/lib/util/format";
import type { StepContext, StepFunction } from "./step";

const observeTogether = batched(async (driver: Driver, runs: Run[]) => {
  const observations = await driver.observe(runs);
  return runs.map(({ runId }) => observations.get(runId));
});

function look({ runtime, agent }: StepContext): Promise<Observation | undefined> {
  return observeTogether(driverOf(runtime, agent), runOf(agent));
}

/** A step that fails because the agent has just died must not end the operation. */
export function unlessItDied(step: StepFunction): StepFunction {
  return (context) =>
    step(context).catch(async (error) => {
      if (context.abort.aborted || (await look(context))?.state !== "gone") throw error;
      return { status: "skipped", detail: "It exited by itself meanwhile." };
    });
}

/** Wraps the terminate step, during which the supervisor assumes that the operation caused any death. */
export function recordingOwnExit(terminate: StepFunction): StepFunction {
  return async (context) => {
    const { runtime, operation, agent } = context;
    // A failed stop that left survivors keeps the phase, although the agent's own program is gone.
    const wasSignalled = operation.options.askedBackend || operation.receipt.processes.length > 0;
    if (!isLive(agent) || wasSignalled || agent.survivors > 0) return terminate(context);
    const before = await look(context);
    let hasAsked = false;
    const result = await terminate({
      ...context,
      report(progress) {
        const processes = progress.receipt?.processes;
        hasAsked ||= processes !== undefined;
        if (processes?.length !== 0) return context.report(progress);
        // With no processes on the receipt, a repeat of this step could not tell that it had been asked to end.
        return context.report({
          ...progress,
          commit: async (tx) => {
            await progress.commit?.(tx);
            await updateOperation(tx, operation.id, {
              options: { ...operation.options, askedBackend: true },
            });
          },
        });
      },
    });
    const diedJustThen = before?.state === "alive" && before.processCount > 0 && !hasAsked;
    const seen = diedJustThen ? await look(context) : before;
    if (result.status !== "succeeded" || seen?.state !== "gone") return result;
    const screenHash = result.receipt?.screenHash ?? operation.receipt.screenHash;
    return {
      ...result,
      detail: `It had exited by itself. ${result.detail}`,
      commit: async (tx) => {
        await result.commit?.(tx);
        await markExited(tx, runtime, agent, {
          exit: seen.exit,
          leftovers: 0,
          screenHash,
          holder: operation,
        });
      },
    };
  };
}

/** Wraps a hibernate's last step, so that History does not list a hibernate that never happened. */
export function failIfItDied(log: StepFunction): StepFunction {
  return async (context) => {
    const { agent } = context;
    const result = await log(context);
    if (result.status !== "succeeded" || agent.phase !== "exited") return result;
    const detail = `It exited by itself (${describeExit(agent.exit)}) before it could be hibernated. Nothing is left running. It stays on the fleet, and can be woken.`;
    return { ...result, status: "failed", detail };
  };
}
