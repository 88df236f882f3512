import { and, eq, gt, isNull, or } from "drizzle-orm";
import { z } from "zod";
import type { Reader } from "@/db/database";
import { type AgentRow, agents } from "@/db/schema";
import { type Order, recordBatch } from "@/lib/lifecycle/requests/record";
import { authorize } from "@/lib/model/authorize";
import type { Impact, SparedAgent } from "@/lib/model/shapes/impact";
import type { BatchView } from "@/lib/model/shapes/operations";
import { asSpared } from "@/lib/model/spared";
import type { Context } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import { appendEvent } from "@/lib/store/log/append";
import { reachOf } from "@/lib/store/subtree";
import { hasHadAgents } from "@/lib/store/workspaces";
import { scopeFor, scopeSchema } from "@/lib/use-cases/agents/list";
import { impactOf } from "@/lib/use-cases/operations/impact";
import { dryRunOf, viewRecorded } from "@/lib/use-cases/operations/start";
import { CurfewError } from "@/lib/util/errors";
import { plural } from "@/lib/util/format";
import { parseInput, plainText, reasonText } from "@/lib/util/parse";
import { logSpared } from "./spared";
import { findUnadopted, includeUnadopted, includeUnadoptedSchema } from "./unadopted";

export const stopAllSchema = z.strictObject({
  ...scopeSchema.shape,
  force: z.boolean().default(false),
  includeServices: z.boolean().default(false),
  includeProtected: z.boolean().default(false),
  includeUnadopted: includeUnadoptedSchema,
  allowDirty: z.boolean().default(false),
  escalate: z.boolean().default(true),
  shown: z
    .array(plainText(100))
    .optional()
    .describe("The ids that a preview showed. Only these and their subtrees are stopped."),
  reason: reasonText,
  dryRun: z.boolean().default(false),
});

type StopAll = z.output<typeof stopAllSchema>;

async function partition(
  db: Reader,
  ctx: Context,
  input: StopAll,
): Promise<{ toStop: AgentRow[]; spared: SparedAgent[] }> {
  const { workspace, kind } = scopeFor(ctx, input);
  if (input.workspace && input.workspace !== workspace)
    throw new CurfewError(
      "PERMISSION_DENIED",
      `An agent may ask to stop all only in its own workspace, ${workspace}.`,
      "Leave out the workspace, or ask a person.",
    );
  if (workspace && workspace !== "default" && !(await hasHadAgents(db, workspace)))
    throw new CurfewError(
      "NOT_FOUND",
      `No agent has ever been in workspace ${workspace}.`,
      "Check its spelling; `curfew ls` shows each agent's workspace.",
    );
  const registry = await db
    .select()
    .from(agents)
    .where(
      and(
        or(isNull(agents.endedAt), gt(agents.survivors, 0), eq(agents.uncopied, true)),
        workspace ? eq(agents.workspace, workspace) : undefined,
        kind && eq(agents.kind, kind),
      ),
    )
    .orderBy(agents.seq);
  const whySpared = (agent: AgentRow): string | false =>
    (agent.protected && !input.includeProtected && "it is protected") ||
    (agent.kind === "service" && !input.includeServices && !kind && "it is a service");
  const shown = input.shown && new Set(input.shown);
  const toStop = registry.filter((agent) => !whySpared(agent) && (shown?.has(agent.id) ?? true));
  const reached = new Set((await reachOf(db, "kill", toStop)).agents.map(({ id }) => id));
  const spared = registry.filter(({ id }) => !reached.has(id));
  return {
    toStop,
    spared: spared.map((agent) => asSpared(agent, whySpared(agent) || "it started after the preview")),
  };
}

function orderOf({ force, reason, allowDirty, escalate }: StopAll): Order {
  return { verb: force ? "force-kill" : "kill", reason, options: { allowDirty, escalate, stop: false } };
}

export async function stopAllImpact(ctx: Context, input: StopAll): Promise<Impact> {
  const { toStop, spared } = await partition(ctx.runtime.db, ctx, input);
  return {
    ...(await impactOf(ctx, orderOf(input), toStop)),
    spared,
    unadopted: await findUnadopted(ctx, input),
  };
}

/** One batch, under the same guards and approvals as any other kill. */
export async function stopAll(ctx: Context, rawInput: unknown): Promise<BatchView> {
  authorize(ctx, "request operations");
  const input = parseInput(stopAllSchema, rawInput);
  if (input.dryRun) return dryRunOf(await stopAllImpact(ctx, input));

  const included = await includeUnadopted(ctx, input.includeUnadopted, input.reason, input);
  const shown = input.shown && [...input.shown, ...included];
  const { recorded, spared } = await writeFor(ctx, async (tx) => {
    const { toStop, spared } = await partition(tx, ctx, { ...input, shown });
    const order = orderOf(input);
    const recorded = await recordBatch(tx, ctx, toStop, order);
    const isLogged =
      toStop.length > 0
        ? !recorded.isOnlyCounted
        : ctx.runtime.futileAttempts.admit(ctx, { kind: "stop all (nothing to stop)" });
    if (!isLogged) return { recorded, spared };
    await appendEvent(tx, ctx, {
      type: "stop-all.requested",
      verb: order.verb,
      reason: order.reason,
      workspace: scopeFor(ctx, input).workspace,
      summary: `${ctx.actor.name} asked to stop all: ${plural(toStop.length, "agent")}, sparing ${spared.length}.`,
      data: { batchId: recorded.batchId, requestId: recorded.requestId, spared: spared.map(({ id }) => id) },
    });
    return { recorded, spared };
  });
  const batch = await viewRecorded(ctx, recorded);
  const unadopted = await findUnadopted(ctx, input);
  const { batchId, isOnlyCounted } = recorded;
  if (batchId && !isOnlyCounted)
    await writeFor(ctx, (tx) =>
      logSpared(tx, ctx, { verb: orderOf(input).verb, batchId, spared, unadopted }),
    );
  return { ...batch, spared, unadopted };
}
