import { deleteLaunch } from "@/lib/agents/launch-file";
import { driverOf, runOf, updateAgent } from "@/lib/agents/store";
import { messageOf } from "@/lib/errors";
import { processCount } from "@/lib/util/format";
import type { StepContext, StepResult } from "../step";
import { rescue } from "./rescue";
import { nameProcesses } from "./terminate";

/** Snapshots the directory now that nothing writes to it, removes the terminal, and looks once more. */
export async function cleanUp(context: StepContext): Promise<StepResult> {
  const { runtime, agent } = context;
  const driver = driverOf(runtime, agent);
  const saved = await rescue(context);
  if (agent.phase === "terminated") deleteLaunch(runtime.home, agent.id);
  const releaseFailure = await driver.release(runOf(agent)).then(() => null, messageOf);
  const { processes } = await driver.inspect({ ...runOf(agent), handle: null });

  const warnings = [...saved.warnings];
  if (releaseFailure)
    warnings.push(`Its terminal could not be closed yet, and Curfew will keep trying. ${releaseFailure}`);
  const commit: StepResult["commit"] = releaseFailure
    ? undefined
    : (tx) => updateAgent(tx, agent.id, { handle: null });
  if (processes.length === 0) {
    return {
      status: "succeeded",
      detail: `${saved.detail} A last look found nothing running.`,
      receipt: saved.receipt,
      warnings,
      commit,
    };
  }
  const survivors = processes.map(({ pid, name, start }) => ({ pid, name, start }));
  const detail = `A last look found ${processCount(survivors.length)}: ${nameProcesses(survivors)}. Kill the agent again to retry.`;
  return { status: "failed", detail, receipt: { ...saved.receipt, survivors }, warnings, commit };
}
