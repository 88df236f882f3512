import { z } from "zod";
import { driverOf, getAgent, runOf } from "@/lib/agents/store";
import { authorize } from "@/lib/auth/authorize";
import { CurfewError } from "@/lib/errors";
import { appendEvent } from "@/lib/log/append";
import { agentCall } from "@/lib/replicas/owner-call";
import { type Context, write } from "@/lib/runtime/runtime";
import { parseInput } from "@/lib/util/parse";
import { ANSWER_KEYS } from "./keys";

export const pressSchema = z.object({ agentId: z.string(), key: z.enum(ANSWER_KEYS) });

export const press = agentCall("press", ({ runtime }, agent, key: string) =>
  driverOf(runtime, agent).pressKey(runOf(agent), key),
);

/** A person's own answer to a prompt. */
export async function pressKey(ctx: Context, input: unknown): Promise<void> {
  authorize(ctx, "type into terminals");
  const { agentId, key } = parseInput(pressSchema, input);
  const agent = await getAgent(ctx.runtime.db, agentId);
  if (agent.phase !== "running")
    throw new CurfewError("FAILED_PRECONDITION", `${agent.name} is ${agent.phase}.`, "Bring it back first.");
  await press.for(ctx, agent, key);
  await write(ctx.runtime, (tx) =>
    appendEvent(tx, ctx, { type: "key.pressed", agent, summary: `Pressed ${key} in its terminal.` }),
  );
}
