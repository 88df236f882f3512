import { z } from "zod";
import type { Reader } from "@/db/database";
import type { AgentRow } from "@/db/schema";
import { recordBatch } from "@/lib/lifecycle/requests/record";
import { authorize } from "@/lib/model/authorize";
import { whyUnavailable } from "@/lib/model/availability";
import { DEFAULT_OPTIONS } from "@/lib/model/default-options";
import type { SparedAgent } from "@/lib/model/shapes/impact";
import type { BatchView } from "@/lib/model/shapes/operations";
import { asSpared } from "@/lib/model/spared";
import { matchesScope } from "@/lib/model/targets";
import type { Context } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import { interruptedAgents } from "@/lib/store/agents";
import { requireOpenFleet } from "@/lib/store/gates";
import { scopeFor, scopeSchema } from "@/lib/use-cases/agents/list";
import { impactOf } from "@/lib/use-cases/operations/impact";
import { dryRunOf, viewRecorded } from "@/lib/use-cases/operations/start";
import { parseInput, reasonText } from "@/lib/util/parse";
import { logSpared } from "./spared";

export const restoreSchema = z.strictObject({
  ...scopeSchema.shape,
  fresh: z.boolean().optional(),
  continue: z.boolean().optional().describe("Tell those that had not finished their turn to carry on."),
  reason: reasonText,
  dryRun: z.boolean().default(false),
});

function reasonToLeave(agent: AgentRow): string | null {
  if (agent.gate) return `${agent.gate.by.name} paused it. Unpause starts it again`;
  return agent.phase === "exited" && whyUnavailable("wake", agent) ? "how it was started is not known" : null;
}

async function partition(
  db: Reader,
  ctx: Context,
  input: z.output<typeof restoreSchema>,
): Promise<{ toWake: AgentRow[]; spared: SparedAgent[] }> {
  const scope = scopeFor(ctx, input);
  const all = (await interruptedAgents(db)).filter((agent) => matchesScope(agent, scope));
  if (all.length > 0) await requireOpenFleet(db);
  return {
    toWake: all.filter((agent) => !reasonToLeave(agent)),
    spared: all.flatMap((agent) => {
      const reason = reasonToLeave(agent);
      return reason ? [asSpared(agent, reason)] : [];
    }),
  };
}

/** Wakes exactly the agents that were interrupted, under the same gates and approvals as any other wake. */
export async function restoreInterrupted(ctx: Context, rawInput: unknown): Promise<BatchView> {
  authorize(ctx, "request operations");
  const input = parseInput(restoreSchema, rawInput);
  const order = {
    verb: "wake",
    reason: input.reason,
    options: { ...DEFAULT_OPTIONS, fresh: input.fresh, continue: input.continue },
  } as const;
  if (input.dryRun) {
    const { toWake, spared } = await partition(ctx.runtime.db, ctx, input);
    return dryRunOf({ ...(await impactOf(ctx, order, toWake)), spared });
  }
  const { recorded, spared } = await writeFor(ctx, async (tx) => {
    const { toWake, spared } = await partition(tx, ctx, input);
    const recorded = await recordBatch(tx, ctx, toWake, order);
    if (recorded.batchId && !recorded.isOnlyCounted)
      await logSpared(tx, ctx, { ...recorded, verb: "wake", spared });
    return { recorded, spared };
  });
  return { ...(await viewRecorded(ctx, recorded)), spared };
}
