import { messageOf } from "@/lib/errors";
import type { OtherTool } from "@/lib/other-tools/tool";
import type { StepContext } from "../step";

function toolOf({ runtime, operation, agent }: StepContext): { tool: OtherTool; id: string } | null {
  const tool = runtime.otherTools.find(({ name }) => name === agent.tool?.name);
  // Once the adopted run is over, the tool may have given its id to a new session.
  return tool && agent.tool?.id && agent.handle && !operation.receipt.told
    ? { tool, id: agent.tool.id }
    : null;
}

async function tell({ operation, report }: StepContext, tool: OtherTool, id: string): Promise<void> {
  await tool.tellStopped(id, `Curfew: ${operation.verb} by ${operation.actor.name} (${operation.id})`);
  await report({ detail: `Told ${tool.title}.`, receipt: { told: tool.title } });
}

/**
 * Before the signals, for a tool whose watchdog would restart the agent. Such a tool ends the session as it is
 * told, so `beforeTelling` puts the processes on the receipt first. A failure holds up no signal.
 */
export async function tellWatchdog(
  context: StepContext,
  beforeTelling: (title: string) => Promise<void>,
): Promise<void> {
  const found = toolOf(context);
  if (!found?.tool.hasWatchdog) return;
  await beforeTelling(found.tool.title);
  await tell(context, found.tool, found.id).catch(() => context.abort.throwIfAborted());
}

/** After the stop, for a tool that has not been told yet. Returns what went wrong, and whether that undoes the stop. */
export async function tellTool(
  context: StepContext,
): Promise<{ problem: string; mayRestart: boolean } | null> {
  const found = toolOf(context);
  if (!found) return null;
  const { tool, id } = found;
  return tell(context, tool, id).then(
    () => null,
    (error) => ({
      problem: `${tool.title} could not be told. ${messageOf(error)} ${tool.byHand(id)}`,
      mayRestart: tool.hasWatchdog,
    }),
  );
}
