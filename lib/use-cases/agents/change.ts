import { z } from "zod";
import { authorize } from "@/lib/model/authorize";
import type { AgentView } from "@/lib/model/shapes/agents";
import type { Context } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { getAgent, requireFreeName } from "@/lib/store/agents";
import { renameAgent } from "@/lib/store/names";
import { label, parseInput, reasonText } from "@/lib/util/parse";
import { viewOneAgent } from "./view";

export const changeSchema = z.strictObject({
  name: label,
  reason: reasonText,
  dryRun: z.boolean().default(false),
});

/** From now on its name no longer follows its session or its window. */
export async function changeAgent(ctx: Context, id: string, input: unknown): Promise<{ agent: AgentView }> {
  authorize(ctx, "rename agents");
  const { name, reason, dryRun } = parseInput(changeSchema, input);
  const changed = await write(ctx.runtime, async (tx) => {
    const agent = await getAgent(tx, id);
    if (name !== agent.name) await requireFreeName(tx, { ...agent, name });
    if (!dryRun) await renameAgent(tx, ctx, agent, { name, foundName: null, reason });
    return { ...agent, name };
  });
  return { agent: await viewOneAgent(ctx.runtime, changed) };
}
