import { z } from "zod";
import { authorize } from "@/lib/auth/authorize";
import { KEYS } from "@/lib/drivers/contract";
import { CurfewError } from "@/lib/errors";
import { harnessNamed } from "@/lib/harnesses";
import { showsMenu } from "@/lib/harnesses/activity";
import { appendEvent } from "@/lib/log/append";
import { type Context, write } from "@/lib/runtime/runtime";
import { sha256 } from "@/lib/util/ids";
import { parseInput, plainText } from "@/lib/util/parse";
import { driverOf, getAgent, runOf } from "./store";

const inputSchema = z.object({
  agentId: z.string(),
  input: z.union([
    z.object({ key: z.enum(KEYS) }),
    z.object({
      text: plainText(10_000).regex(/^[\P{Cc}\n\t]+$/u, "must be text, without control characters"),
    }),
  ]),
});

/** Presses a key in an agent's terminal, or types a line into it. */
export async function sendInput(ctx: Context, request: unknown): Promise<void> {
  authorize(ctx, "type into terminals");
  const { agentId, input } = parseInput(inputSchema, request);
  const agent = await getAgent(ctx.runtime.db, agentId);
  if (agent.phase !== "running" || agent.gate) {
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `${agent.name} is ${agent.gate ? "paused" : agent.phase}.`,
      "Bring it back first.",
    );
  }
  const driver = driverOf(ctx.runtime, agent);
  if (
    "text" in input &&
    showsMenu(harnessNamed(agent.harness), (await driver.readScreen(runOf(agent), 50)) ?? "")
  ) {
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `${agent.name} is asking a question, and a message's Enter would answer it.`,
      "Answer it with the keys first.",
    );
  }
  await driver.sendInput(runOf(agent), input);
  await write(ctx.runtime, (tx) =>
    appendEvent(tx, ctx, {
      type: "input.sent",
      agent,
      ...("key" in input
        ? { summary: `Pressed ${input.key} in its terminal.` }
        : { summary: "Typed a message into its terminal.", data: { textHash: sha256(input.text) } }),
    }),
  );
}
