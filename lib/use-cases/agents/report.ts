import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { Activity } from "@/lib/backends/harnesses/activity";
import { authorize } from "@/lib/model/authorize";
import { isLive } from "@/lib/model/phases";
import type { AgentView } from "@/lib/model/shapes/agents";
import { agentCall } from "@/lib/runtime/replicas/owner-call";
import type { Context } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { getAgent, updateAgent } from "@/lib/store/agents";
import { CurfewError } from "@/lib/util/errors";
import { parseInput, plainText } from "@/lib/util/parse";
import { requireVisibleAgent, scopeSchema } from "./list";
import { viewOneAgent } from "./view";

const tokenCount = z.coerce
  .number("must be a number")
  .int("must be a whole number")
  .min(0, "must not be negative")
  .max(2 ** 40, "is too large")
  .default(0);

const usageSchema = z
  .strictObject({
    id: plainText(200)
      .optional()
      .describe("Names the response, so that a report that is sent twice counts once."),
    model: plainText(200).optional(),
    inputTokens: tokenCount.describe("Without those that were read from or written to the cache."),
    outputTokens: tokenCount,
    cacheReadTokens: tokenCount,
    cacheWriteTokens: tokenCount,
    costUsd: z.coerce
      .number("must be a number of dollars, such as 0.25")
      .min(0, "must not be negative")
      .max(1e6, "is too large")
      .optional()
      .describe("By default, the tokens at the model's price."),
  })
  .refine(
    (usage) => Object.values(usage).some((value) => typeof value === "number" && value > 0),
    "must have some tokens or a cost",
  )
  .describe("What it has used since its last report. It is added to its spend.");

export const reportSchema = scopeSchema
  .extend({
    /** Who the report is about. An agent's own token needs none. */
    agent: plainText(300).optional(),
    activity: z.enum(["working", "idle", "waiting"]).optional(),
    task: plainText(500).nullable().optional(),
    openTasks: z.array(plainText(500).min(1, "must not be empty")).max(100).optional(),
    usage: usageSchema.optional(),
  })
  .strict();

export const recordHeartbeat = agentCall(
  "hear",
  async ({ runtime }, agent, activity: Activity | undefined) => {
    runtime.vitals.of(agent).recordHeartbeat(activity);
    if (activity) await runtime.supervisor.observeNow(agent);
    return runtime.vitals.of(agent).reading;
  },
);

export const recordUsage = agentCall("count", ({ runtime }, agent, usage: z.output<typeof usageSchema>) =>
  runtime.meters.report(agent, {
    // With the agent's own id, so that no report can pass for another agent's.
    id: `${agent.id} ${usage.id ?? randomUUID()}`,
    model: usage.model || null,
    tokens: {
      input: usage.inputTokens,
      output: usage.outputTokens,
      cacheRead: usage.cacheReadTokens,
      cacheWrite: usage.cacheWriteTokens,
    },
    costUsd: usage.costUsd,
  }),
);

/** A heartbeat, with whatever else the agent has to say. What is left out stays as it was. */
export async function reportState(ctx: Context, input: unknown): Promise<{ agent: AgentView }> {
  authorize(ctx, "report on agents");
  const { runtime, actor } = ctx;
  const { agent: named, activity, task, openTasks, usage, ...scope } = parseInput(reportSchema, input);
  const target = named ?? (ctx.workspace ? `id:${actor.id}` : null);
  if (!target)
    throw new CurfewError(
      "INVALID_ARGUMENT",
      "The report names no agent, and no agent's token came with it.",
      "Name one with --agent.",
    );
  const agent = await requireVisibleAgent(ctx, target, scope);
  if (actor.type === "agent" && actor.id !== agent.id) {
    throw new CurfewError("PERMISSION_DENIED", "An agent may report only on itself.", "Leave out --agent.");
  }
  if (!isLive(agent))
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `${agent.name} is ${agent.phase}.`,
      "Only a running agent has a state to report.",
    );

  const changes = {
    task: task === undefined ? agent.task : task || null,
    openTasks: openTasks ?? agent.openTasks,
  };
  // A heartbeat alone writes nothing, however often it comes.
  if (JSON.stringify(changes) !== JSON.stringify({ task: agent.task, openTasks: agent.openTasks })) {
    await write(runtime, (tx) => updateAgent(tx, agent.id, changes));
  }
  if (usage) await recordUsage.for(ctx, agent, usage);
  Object.assign(runtime.vitals.of(agent).reading, await recordHeartbeat.for(ctx, agent, activity));
  return {
    agent: await viewOneAgent(
      runtime,
      usage ? await getAgent(runtime.db, agent.id) : { ...agent, ...changes },
    ),
  };
}
