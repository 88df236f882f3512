import type { AgentRow } from "@/db/schema";
import { betweenKeys } from "@/lib/lifecycle/requests/ending-input";
import { isConversational } from "@/lib/lifecycle/runs/can-be-asked";
import { activityOf } from "@/lib/lifecycle/runs/driver";
import { interrupt, viewTerminal } from "@/lib/lifecycle/runs/terminal";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { getAgent } from "@/lib/store/agents";
import { lastAnnounced } from "@/lib/store/budgets";
import { appendEvent } from "@/lib/store/log/append";
import { holdingOperation } from "@/lib/store/operations";

const INTERRUPT_LIMIT_MS = 15_000;

/** `since` is when its loop began. */
export async function whyNotInterrupted(
  runtime: Runtime,
  agent: AgentRow,
  since: Date,
): Promise<string | null> {
  const { db } = runtime;
  if (!isConversational(runtime, agent) || !runtime.harnesses.of(agent).prompt?.interruptKeys.length)
    return "it has no key that ends a turn, so it can only be paused";
  if (await lastAnnounced(db, { type: "turn.interrupted", agentId: agent.id, key: agent.runId, since }))
    return "this policy has already acted on that once";
  if (await holdingOperation(db, agent.id)) return "it has an operation under way";
  return activityOf(runtime, agent) === "working" ? null : "it has no turn to end";
}

/** Ends its turn, and leaves it at its prompt. In a menu the same key would answer a question, so it is not pressed there. */
export function interruptLoop(ctx: Context, seen: AgentRow, reason: string): Promise<void> {
  const { runtime } = ctx;
  return betweenKeys(runtime, seen, async () => {
    const agent = await getAgent(runtime.db, seen.id);
    if (agent.runId !== seen.runId || agent.phase !== "running") return;
    const view = await viewTerminal(runtime, agent);
    if (!view.isBusy || (view.state !== "ready" && view.state !== "draft")) return;
    await write(runtime, (tx) =>
      appendEvent(tx, ctx, {
        type: "turn.interrupted",
        agent,
        reason,
        summary: "Pressed the key that ends its turn.",
        data: { key: agent.runId },
      }),
    );
    await interrupt(runtime, agent, view, AbortSignal.timeout(INTERRUPT_LIMIT_MS));
  });
}
