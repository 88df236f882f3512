import type { AgentRow } from "@/db/schema";
import type { OtherTool } from "@/lib/backends/other-tools/tool";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { loadLaunch } from "@/lib/lifecycle/runs/launch-file";
import { agentsEndedByTool, linkOf, sessionToReturnTo } from "@/lib/lifecycle/runs/tool-link";
import { isLive } from "@/lib/model/phases";
import { holdingOperation } from "@/lib/store/operations";
import { messageOf } from "@/lib/util/errors";
import type { StepContext, StepResult } from "./step";

function untoldTool({ runtime, operation, agent }: StepContext): { tool: OtherTool; id: string } | null {
  // Once the run is over, the tool may have given its id to a new session.
  return agent.handle && !operation.receipt.told ? linkOf(runtime, agent) : null;
}

/**
 * Runs before the signals. Telling a tool with a watchdog ends the session with no grace period, so it is told after
 * the stop, and the session stays open until then to keep the watchdog quiet. A failure is ignored.
 */
export async function keepSessionOpen(context: StepContext): Promise<void> {
  const { runtime, agent } = context;
  if (!untoldTool(context)?.tool.hasWatchdog || !isLive(agent)) return;
  await driverOf(runtime, agent)
    .terminal?.keepOpen?.(runOf(agent))
    .catch(() => {});
}

async function isBeingStopped({ runtime }: StepContext, other: AgentRow): Promise<boolean> {
  const holder = await holdingOperation(runtime.db, other.id);
  return isLive(other) && Boolean(holder && holder.status !== "blocked");
}

/** Waits for agents that the tool would end, so that their own stops finish first. */
export async function awaitOthersOfTool(context: StepContext): Promise<StepResult | null> {
  if (!untoldTool(context)) return null;
  const reach = await agentsEndedByTool(context.runtime, context.agent).catch(() => null);
  for (const other of reach?.adopted ?? [])
    if (await isBeingStopped(context, other))
      return { status: "waiting", detail: `Waiting for ${other.name} to stop first.` };
  return null;
}

/** Runs after the stop. Returns any problem, and whether the tool may restart the agent because of it. */
export async function tellTool(
  context: StepContext,
): Promise<{ problem: string; mayRestart: boolean } | null> {
  const { runtime, operation, agent, report } = context;
  const found = untoldTool(context);
  if (!found) return null;
  const { tool, id } = found;
  try {
    const reach = await agentsEndedByTool(runtime, agent);
    await tool.tellStopped(id, `Curfew: ${operation.verb} by ${operation.actor.name} (${operation.id})`);
    const also = reach && `${tool.title} may have ended these with it: ${reach.names.join(", ")}.`;
    await report({ detail: `Told ${tool.title}. ${also ?? ""}`.trim(), receipt: { told: tool.title } });
    return also ? { problem: also, mayRestart: false } : null;
  } catch (error) {
    return {
      problem: `${tool.title} could not be told. ${messageOf(error)} ${tool.manualRemedy(id)}`,
      mayRestart: tool.hasWatchdog,
    };
  }
}

/** Before a wake changes anything: its tool may have started it again meanwhile. */
export async function requireNoDuplicate({ runtime, agent }: StepContext): Promise<void> {
  const session = await sessionToReturnTo(runtime, agent);
  if (session) await driverOf(runtime, agent).validate({ ...loadLaunch(runtime.home, agent.id), session });
}

/** After a wake. Returns warnings. */
export async function tellToolOfWake({ runtime, operation, agent }: StepContext): Promise<string[]> {
  const found = agent.runStartedAt >= operation.createdAt && linkOf(runtime, agent);
  if (!found) return [];
  const { tool, id } = found;
  return tool.tellStarted(id, agent.directory).then(
    (note) => (note ? [note] : []),
    (error) => [`${tool.title} could not be told that it runs again. ${messageOf(error)}`],
  );
}
