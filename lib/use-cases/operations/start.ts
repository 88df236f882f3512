import type { AgentRow } from "@/db/schema";
import { isUnreachable } from "@/lib/backends/drivers/unreachable";
import { type Recorded, recordBatch } from "@/lib/lifecycle/requests/record";
import { requireWayBack } from "@/lib/lifecycle/steps/launch";
import { authorize } from "@/lib/model/authorize";
import { issuesAmong } from "@/lib/model/issues";
import { isLive } from "@/lib/model/phases";
import { agentCall } from "@/lib/runtime/replicas/owner-call";
import type { Context } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { appendEvent, concerning } from "@/lib/store/log/append";
import type { SparedAgent } from "@/lib/store/subtree";
import { isCurfewError } from "@/lib/util/errors";
import { parseInput } from "@/lib/util/parse";
import { type Impact, previewOf } from "./impact";
import { namedAgents, type VerbInput, verbInputSchema } from "./verb-input";
import { type BatchView, viewOperations } from "./view";

export type BatchAnswer = BatchView & { impact?: Impact; spared?: SparedAgent[] };

export function dryRunOf(impact: Impact): BatchAnswer {
  return { batchId: null, requestId: null, operations: [], repeated: [], impact };
}

export const wayBackCheck = agentCall("way back", ({ runtime }, agent) => requireWayBack(runtime, agent));

/** Children are stopped first, so a parent that could not be woken must be found out before they are. */
async function checkRootFirst(ctx: Context, request: VerbInput): Promise<void> {
  if (request.verb !== "hibernate") return;
  const [root, ...others] = await namedAgents(ctx.runtime.db, ctx, request);
  if (root && others.length === 0 && isLive(root) && !root.wakeObstacle)
    await wayBackCheck.for(ctx, root).catch((error) => {
      // The operation waits for it, and checks then.
      if (!isUnreachable(error)) throw error;
    });
}

/** An attempt that came to nothing is evidence too. */
async function logRefusal(ctx: Context, request: VerbInput, error: unknown): Promise<never> {
  if (!isCurfewError(error)) throw error;
  const { verb, reason, targets } = request;
  const named: AgentRow[] = await namedAgents(ctx.runtime.db, ctx, request).catch(() => []);
  const event = {
    type: "operation.refused",
    agent: named.length === 1 ? named[0] : undefined,
    verb,
    reason,
    summary: error.message,
    data: { code: error.code, targets: targets.slice(0, 20), ...concerning(named) },
  } as const;
  const attempt = {
    kind: `${verb} (${error.code})`,
    content: [targets, reason, error.message],
    agents: named,
  };
  if (ctx.runtime.futileAttempts.admit(ctx, attempt))
    await write(ctx.runtime, (tx) => appendEvent(tx, ctx, event));
  throw Object.assign(error, { isOnRecord: true });
}

async function record(ctx: Context, request: VerbInput): Promise<Recorded> {
  authorize(ctx, "request operations");
  const { dryRun: _, ...options } = request.options;
  await checkRootFirst(ctx, request);
  return write(ctx.runtime, async (tx) => {
    const { verb, reason } = request;
    const named = await namedAgents(tx, ctx, request);
    const issues =
      verb === "pause" ? issuesAmong([...request.targets, ...(options.issues ?? [])], named) : [];
    return recordBatch(tx, ctx, named, {
      verb,
      reason,
      options: { ...options, issues: issues.length > 0 ? issues : undefined },
    });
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
export async function startOperations(ctx: Context, input: unknown): Promise<BatchAnswer> {
  // A caller who may not ask is told that first, but a request that can be read is logged with its targets.
  if (!verbInputSchema.safeParse(input).success) authorize(ctx, "request operations");
  const request = parseInput(verbInputSchema, input);
  if (request.options.dryRun) {
    authorize(ctx, "request operations");
    return dryRunOf(await previewOf(ctx, request));
  }
  return viewRecorded(ctx, await record(ctx, request).catch((error) => logRefusal(ctx, request, error)));
}
