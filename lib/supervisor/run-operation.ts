import { isDeepStrictEqual } from "node:util";
import type { Transaction } from "@/db/database";
import { isOutage } from "@/db/outage";
import type { OperationRow } from "@/db/schema";
import { isUnreachable } from "@/lib/backends/drivers/unreachable";
import { askToEscalate, hasAskedToEscalate } from "@/lib/lifecycle/requests/escalate";
import { driverOf } from "@/lib/lifecycle/runs/driver";
import { completeLaunch } from "@/lib/lifecycle/runs/launch";
import type { Progress, StepContext, StepResult } from "@/lib/lifecycle/steps/step";
import { followsAtOnce, stepOf } from "@/lib/lifecycle/steps/verbs";
import { currentStepIndex, isUnderWay, withCurrentStep } from "@/lib/model/progress";
import { spendOf } from "@/lib/runtime/meters/readings";
import type { Runtime } from "@/lib/runtime/runtime";
import { getAgent } from "@/lib/store/agents";
import { updateOperation } from "@/lib/store/operation-changes";
import { operationAndAgent } from "@/lib/store/operations";
import { asError } from "@/lib/util/batched";
import { explain } from "@/lib/util/errors";
import { afterStep, recordSteps } from "./record-step";
import { type Wait, waitAfter, waitBeforeNextStep } from "./wait-between-steps";
import { writerForStep } from "./while-holding";

const RETRIES = 3;
const RETRY_PAUSE_MS = 200;

const hasEnded = ({ status }: StepResult): boolean => status === "succeeded" || status === "skipped";

/** The results of the next steps, as far as they can be committed together with this one's. */
async function runFollowers(context: StepContext, result: StepResult): Promise<StepResult[]> {
  if (!hasEnded(result)) return [];
  const later = { ...context, operation: afterStep(context.operation, result) };
  const next = followsAtOnce(later, result) && (await stepOf(later.operation)(later).catch(() => null));
  return next && hasEnded(next) ? [next, ...(await runFollowers(later, next))] : [];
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
  const stored = await operationAndAgent(runtime.db, id);
  if (!stored || abort.aborted) return null;
  const { operation, agent: found } = stored;
  if (!isUnderWay(operation.status) || !runtime.replicas.handles(found)) return null;
  // A verb that arrives while the agent is starting needs its handle.
  const launchTrouble =
    found.pendingLaunch && (await completeLaunch(runtime, found.id).then(() => null, asError));
  if (launchTrouble && !isUnreachable(launchTrouble)) throw launchTrouble;
  const agent = found.pendingLaunch ? await getAgent(runtime.db, found.id) : found;
  const whileHolding = writerForStep(runtime, stored);

  async function report({ detail, receipt, commit }: Progress): Promise<void> {
    const isHolding = await whileHolding(async (tx, current) => {
      const changes = {
        steps: withCurrentStep(current.steps, { detail }),
        receipt: { ...current.receipt, ...receipt },
      };
      await updateOperation(tx, id, changes);
      await commit?.(tx);
      return commit ? null : { ...current, ...changes };
    });
    if (!isHolding) throw new Error("The operation no longer holds its agent.");
  }

  // With its backend absent, a step would treat the terminal as closed and skip the handoff. A gate needs no backend.
  const trouble = launchTrouble || (!operation.verb.endsWith("pause") && driverOf(runtime, agent).absence);
  const forceApproval = {
    wasAsked: () => hasAskedToEscalate(runtime.db, operation),
    ask: (tx: Transaction) => askToEscalate(tx, runtime, operation, agent),
  };
  const context = { runtime, operation, agent, abort, report, forceApproval };
  const step = trouble ? Promise.reject(trouble) : stepOf(operation)(context);
  const result = await step.catch((error): StepResult => {
    // An interrupted step has not failed: after a shutdown or an outage it runs again.
    abort.throwIfAborted();
    if (isOutage(error) || runtime.reserve?.state === "spent") throw error;
    if (isUnreachable(error))
      return { status: "blocked", blockedOn: "backend", detail: `${error.code}: ${error.message}` };
    return { status: "failed", detail: explain(error) };
  });
  let goesOn = true;
  if (!isUnchanged(operation, result)) {
    const results = [result, ...(await runFollowers(context, result))];
    await whileHolding(async (tx, current) => {
      // A block that was lifted while its check ran must not come back.
      const isStale = result.status === "blocked" && !isDeepStrictEqual(current.options, operation.options);
      goesOn =
        isStale || (await recordSteps(tx, current, agent, results, spendOf(runtime, agent) ?? undefined));
      return null;
    });
  }
  return goesOn ? waitAfter(result) : null;
}

/** Runs an operation to its end. If the database keeps failing it gives up, and the next pass resumes. */
export async function runOperation(
  runtime: Runtime,
  id: string,
  agentId: string,
  abort: AbortSignal,
): Promise<void> {
  for (let failures = 0; ; ) {
    const { mutex, stepsUnderWay } = runtime.supervisor;
    const step = mutex.runExclusive(agentId, () => advance(runtime, id, abort));
    const wait = await stepsUnderWay.during(id, abort, step).catch((error) => {
      if (abort.aborted || ++failures > RETRIES) throw error;
      return { ms: RETRY_PAUSE_MS };
    });
    if (wait === null) return;
    await waitBeforeNextStep(runtime, { id, agentId }, wait, abort);
  }
}
