import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import type { AgentRow } from "@/db/schema";
import { requireTerminal } from "@/lib/backends/drivers/capability-checks";
import { isEndingKey } from "@/lib/backends/harnesses/ending-input";
import { betweenKeys, mayKillWithoutApproval, wouldEnd } from "@/lib/lifecycle/requests/ending-input";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { viewTerminal } from "@/lib/lifecycle/runs/terminal";
import { authorize } from "@/lib/model/authorize";
import { ANSWER_KEYS } from "@/lib/model/keys";
import { agentCall } from "@/lib/runtime/replicas/owner-call";
import type { Context } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { getAgent } from "@/lib/store/agents";
import { appendEvent } from "@/lib/store/log/append";
import { CurfewError } from "@/lib/util/errors";
import { parseInput } from "@/lib/util/parse";

export const pressSchema = z.object({ agentId: z.string(), key: z.enum(ANSWER_KEYS) });

const REDRAW_MS = 400;

async function requireHarmless(ctx: Context, agent: AgentRow, key: string): Promise<void> {
  const { runtime } = ctx;
  if (await mayKillWithoutApproval(ctx, agent)) return;
  // The key before this one may have moved the selection.
  await sleep(REDRAW_MS);
  const view = await viewTerminal(runtime, agent);
  if (isEndingKey(runtime.harnesses.of(agent), { ...view, hasMenu: view.state === "menu" }, key))
    throw wouldEnd(agent, `Pressing ${key} now`);
}

export const press = agentCall("press", (ctx, agent, key: string) =>
  betweenKeys(ctx.runtime, agent, async () => {
    await requireHarmless(ctx, agent, key);
    await requireTerminal(driverOf(ctx.runtime, agent)).pressKey(runOf(agent), key);
    await write(ctx.runtime, (tx) =>
      appendEvent(tx, ctx, { type: "key.pressed", agent, summary: `Pressed ${key} in its terminal.` }),
    );
  }),
);

/** Presses a key for a person, to answer a prompt. */
export async function pressKey(ctx: Context, input: unknown): Promise<void> {
  authorize(ctx, "type into terminals");
  const { agentId, key } = parseInput(pressSchema, input);
  const agent = await getAgent(ctx.runtime.db, agentId);
  if (agent.phase !== "running")
    throw new CurfewError("FAILED_PRECONDITION", `${agent.name} is ${agent.phase}.`, "Bring it back first.");
  await press.for(ctx, agent, key);
}
