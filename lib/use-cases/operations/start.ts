import type { AgentRow } from "@/db/schema";
import { isUnreachable } from "@/lib/backends/drivers/unreachable";
import { refusalFor } from "@/lib/lifecycle/requests/admission";
import { type Recorded, recordBatch } from "@/lib/lifecycle/requests/record";
import { requireRestartable } from "@/lib/lifecycle/steps/launch";
import { authorize } from "@/lib/model/authorize";
import { DEFAULT_OPTIONS } from "@/lib/model/default-options";
import { issuesAmong } from "@/lib/model/issues";
import { isLive } from "@/lib/model/phases";
import type { Impact } from "@/lib/model/shapes/impact";
import type { BatchView } from "@/lib/model/shapes/operations";
import { agentCall } from "@/lib/runtime/replicas/owner-call";
import type { Context } from "@/lib/runtime/runtime";
import { write, writeFor } from "@/lib/runtime/write";
import { appendEvent, searchKeysFor } from "@/lib/store/log/append";
import { isCurfewError } from "@/lib/util/errors";
import { parseInput } from "@/lib/util/parse";
import { previewOf } from "./impact";
import { afterResetOf, storedOptionsOf } from "./options";
import { namedAgents, type VerbInput, verbInputSchema } from "./verb-input";
import { viewOperations } from "./view";

export function dryRunOf(impact: Impact): BatchView {
  return {
    batchId: null,
    requestId: null,
    operations: [],
    repeated: [],
    unadopted: impact.unadopted,
    impact,
  };
}

export const restartableCheck = agentCall("way back", ({ runtime }, agent) =>
  requireRestartable(runtime, agent),
);

/** Children are stopped first, so check before that whether the parent could be woken again. */
async function checkRootFirst(ctx: Context, verbInput: VerbInput): Promise<void> {
  if (verbInput.verb !== "hibernate") return;
  const [root, ...others] = await namedAgents(ctx.runtime.db, ctx, verbInput);
  if (root && others.length === 0 && isLive(root) && !root.wakeObstacle)
    await restartableCheck.for(ctx, root).catch((error) => {
      // An unreachable backend is no refusal: the operation waits for it, and checks then.
      if (isUnreachable(error)) return;
      throw isCurfewError(error) ? refusalFor(ctx, "hibernate", root, error) : error;
    });
}

/** Refused attempts are logged too. */
async function logRefusal(ctx: Context, verbInput: VerbInput, error: unknown): Promise<never> {
  if (!isCurfewError(error)) throw error;
  const { verb, reason, targets } = verbInput;
  const named: AgentRow[] = await namedAgents(ctx.runtime.db, ctx, verbInput).catch(() => []);
  const event = {
    type: "operation.refused",
    agent: named.length === 1 ? named[0] : undefined,
    verb,
    reason,
    summary: error.message,
    data: { code: error.code, targets: targets.slice(0, 20), ...searchKeysFor(named) },
  } as const;
  const attempt = {
    kind: `${verb} (${error.code})`,
    content: [targets, reason, error.message],
    agents: named,
  };
  if (ctx.runtime.futileAttempts.admit(ctx, attempt))
    await write(ctx.runtime, (tx) => appendEvent(tx, ctx, event));
  throw Object.assign(error, { isLogged: true });
}

async function record(ctx: Context, verbInput: VerbInput): Promise<Recorded> {
  authorize(ctx, "request operations");
  const options = storedOptionsOf(ctx.runtime, verbInput);
  await checkRootFirst(ctx, verbInput);
  return writeFor(ctx, async (tx) => {
    const { verb, reason } = verbInput;
    const named = await namedAgents(tx, ctx, verbInput);
    const issues =
      verb === "pause" ? issuesAmong([...verbInput.targets, ...(options.issues ?? [])], named) : [];
    const wakeAt = verbInput.options.untilReset && afterResetOf(ctx.runtime, named);
    const recorded = await recordBatch(tx, ctx, named, {
      verb,
      reason,
      options: { ...options, issues: issues.length > 0 ? issues : undefined },
    });
    if (!wakeAt) return recorded;
    const wake = await recordBatch(tx, ctx, named, {
      verb: "wake",
      reason: "Its rate limit has ended.",
      options: { ...DEFAULT_OPTIONS, continue: true, at: wakeAt },
    });
    return { ...recorded, operationIds: [...recorded.operationIds, ...wake.operationIds] };
  });
}

export async function viewRecorded(
  ctx: Context,
  { operationIds, isOnlyCounted: _, ...recorded }: Recorded,
): Promise<BatchView> {
  ctx.runtime.supervisor.advanceSoon();
  return { ...recorded, operations: await viewOperations(ctx, operationIds) };
}

/** Records a verb on its targets. It returns at once: approvers and the supervisor do the rest. */
export async function startOperations(ctx: Context, input: unknown): Promise<BatchView> {
  // Permission errors come before parse errors. Valid input is authorized later, so that a refusal logs its targets.
  if (!verbInputSchema.safeParse(input).success) authorize(ctx, "request operations");
  const verbInput = parseInput(verbInputSchema, input);
  if (verbInput.options.dryRun) {
    authorize(ctx, "request operations");
    await checkRootFirst(ctx, verbInput);
    return dryRunOf(await previewOf(ctx, verbInput));
  }
  return viewRecorded(ctx, await record(ctx, verbInput).catch((error) => logRefusal(ctx, verbInput, error)));
}
