import type { Transaction } from "@/db/database";
import type { AgentRow, OperationRow } from "@/db/schema";
import { isLive } from "@/lib/agents/phases";
import { authorize } from "@/lib/auth/authorize";
import { CurfewError, explain } from "@/lib/errors";
import { appendEvent } from "@/lib/log/append";
import { type Context, write } from "@/lib/runtime/runtime";
import { newId } from "@/lib/util/ids";
import { parseInput } from "@/lib/util/parse";
import { type Admission, admit, needsReason } from "./admission";
import { type Batch, recordGateOnly, recordRefusal, startOperation } from "./create";
import { type Impact, impactOf } from "./impact";
import { currentStep } from "./progress";
import { reachOf, type SparedAgent } from "./reach";
import { namedAgents, type OperationRequest, requestSchema } from "./request-input";
import { waive } from "./settle";
import { requireWayBack } from "./steps/launch";
import { closeOperation } from "./store";
import { type BatchView, viewOperations } from "./view";

async function carryOut(
  tx: Transaction,
  batch: Batch,
  agent: AgentRow,
  admission: Admission,
  spared: SparedAgent[],
): Promise<OperationRow> {
  switch (admission.kind) {
    case "refuse":
      return recordRefusal(tx, batch, agent, explain(admission.error));
    case "gate-only":
      return recordGateOnly(tx, batch, agent);
    case "repeat":
      // Asking again with `allowDirty` is a way of saying "continue".
      if (batch.options.allowDirty && currentStep(admission.operation.steps)?.blockedOn === "work") {
        await waive(tx, batch.ctx, admission.operation, agent, "work");
      }
      return admission.operation;
    case "start": {
      if (admission.supersedes) {
        const summary = `Superseded by a ${batch.verb} from ${batch.ctx.actor.name}.`;
        await closeOperation(tx, admission.supersedes, agent, "superseded", summary);
      }
      const warnings = spared
        .filter(({ rootId }) => rootId === agent.id)
        .map(({ name, reason }) => `The agent ${name} was spared, because ${reason}.`);
      return startOperation(tx, batch, agent, admission.options, warnings);
    }
  }
}

/** Returns a refusal instead of throwing it, so that its event is committed. */
async function record(
  tx: Transaction,
  ctx: Context,
  request: OperationRequest,
): Promise<OperationRow[] | CurfewError> {
  const { verb, reason } = request;
  const { dryRun: _, ...options } = request.options;
  const named = await namedAgents(tx, ctx, request);
  const { agents, spared } = await reachOf(tx, verb, named);
  const decisions: { agent: AgentRow; admission: Admission }[] = [];
  for (const agent of agents)
    decisions.push({ agent, admission: await admit(tx, ctx, verb, agent, options) });

  const [first] = decisions;
  if (named.length === 1 && first?.admission.kind === "refuse") {
    const { error } = first.admission;
    await appendEvent(tx, ctx, {
      type: "operation.refused",
      agent: first.agent,
      verb,
      reason,
      summary: error.message,
      data: { code: error.code },
    });
    return error;
  }
  const responsive = decisions.find(
    ({ agent, admission }) => admission.kind === "start" && needsReason(ctx, verb, agent),
  );
  if (responsive && !reason) {
    throw new CurfewError(
      "INVALID_ARGUMENT",
      `${responsive.agent.name} is responsive, so a force kill needs a reason.`,
      "Give one with --reason, or kill it gracefully.",
    );
  }

  const batch: Batch = { id: newId("batch"), ctx, verb, reason, options };
  const results: OperationRow[] = [];
  for (const { agent, admission } of decisions)
    results.push(await carryOut(tx, batch, agent, admission, spared));
  return results;
}

/** Children are stopped first, so a parent that could not be woken must be found out before they are. */
async function checkRootFirst(ctx: Context, request: OperationRequest): Promise<void> {
  if (request.verb !== "hibernate") return;
  const [root, ...others] = await namedAgents(ctx.runtime.db, ctx, request);
  if (root && others.length === 0 && isLive(root) && !root.wakeObstacle)
    await requireWayBack(ctx.runtime, root);
}

/** Records a verb on its targets and sets it going. It returns at once: the supervisor does the work. */
export async function requestOperations(
  ctx: Context,
  input: unknown,
): Promise<BatchView & { impact?: Impact }> {
  authorize(ctx, "request operations");
  const request = parseInput(requestSchema, input);
  if (request.options.dryRun)
    return { batchId: null, requestId: null, operations: [], impact: await impactOf(ctx, request) };

  await checkRootFirst(ctx, request);
  const recorded = await write(ctx.runtime, (tx) => record(tx, ctx, request));
  if (!Array.isArray(recorded)) throw recorded;
  ctx.runtime.supervisor.advanceSoon();
  const operations = await viewOperations(
    ctx.runtime.db,
    recorded.map(({ id }) => id),
  );
  // A repeated verb belongs to the batch that first asked for it.
  const newest = recorded.toSorted((a, b) => b.seq - a.seq)[0];
  return { batchId: newest?.batchId ?? null, requestId: null, operations };
}
