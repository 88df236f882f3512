import fs from "node:fs";
import type { Transaction } from "@/db/database";
import { isUnreachable } from "@/lib/backends/drivers/unreachable";
import { lossOf, purposeOf } from "@/lib/lifecycle/runs/disk";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { handoffFolder, uncollectedHandoff } from "@/lib/lifecycle/runs/handoff";
import { eraseUnsentMessages } from "@/lib/lifecycle/runs/unsent-text";
import { updateAgent } from "@/lib/store/agents";
import { storeText } from "@/lib/store/log/texts";
import { explain, messageOf } from "@/lib/util/errors";
import { nameProcesses, processCount } from "@/lib/util/format";
import { sha256 } from "@/lib/util/ids";
import { stopContainers } from "./containers";
import { awaitAcceptance } from "./copy-work";
import { awaitOthersOfTool, tellTool } from "./other-tool";
import { sayItIsAsleep } from "./own-terminal";
import { type Rescue, rescue } from "./rescue";
import { retire } from "./retire";
import type { StepContext, StepResult } from "./step";

async function collectHandoff({ runtime, operation, agent, report }: StepContext): Promise<void> {
  const isAgentsOwn = operation.receipt.handoff && operation.receipt.handoff.source !== "transcript";
  const text = isAgentsOwn ? null : uncollectedHandoff(runtime.home, agent.id);
  if (!text) return;
  await report({
    detail: "Collected a handoff that it had written.",
    receipt: { handoff: { hash: sha256(text), source: "file" } },
    commit: async (tx) => updateAgent(tx, agent.id, { handoffHash: await storeText(tx, agent.id, text) }),
  });
}

async function saveWork(context: StepContext): Promise<Rescue> {
  const { runtime, operation, agent } = context;
  const { options, verb, receipt } = operation;
  if (options.copiesFirst) return { detail: "", warnings: [] };
  if (receipt.bundle && !agent.handle && !agent.uncopied)
    return { detail: "Its rescue snapshot was copied out.", warnings: [] };
  const saved = await rescue(context);
  const isOutOfReach = saved.problem && !agent.handle && !driverOf(runtime, agent).isLocal;
  // The stop that put its disk out of reach took the snapshot.
  return isOutOfReach && !lossOf(runtime, agent, verb, options) ? { detail: "", warnings: [] } : saved;
}

/** Stops its containers, snapshots the directory now that nothing writes to it, removes the terminal, and rescans. */
export async function cleanUp(context: StepContext): Promise<StepResult> {
  const { runtime, operation, agent, report } = context;
  const driver = driverOf(runtime, agent);
  const waiting = await awaitOthersOfTool(context);
  if (waiting) return waiting;
  await eraseUnsentMessages(runtime, agent);
  const untold = await tellTool(context);
  const warnings = await stopContainers(context);
  const saved = await saveWork(context);
  const { verb, options } = operation;
  if (saved.problem && !options.waived?.includes("loss") && lossOf(runtime, agent, verb, options)?.takesWork)
    return awaitAcceptance(context, saved);
  await collectHandoff(context);
  fs.rmSync(handoffFolder(runtime.home, agent.id), { recursive: true, force: true });
  warnings.push(...(await sayItIsAsleep(context)));
  const releaseFailure = await driver.release(runOf(agent)).then(() => null, messageOf);
  const { processes } = await driver.inspect({ ...runOf(agent), handle: null });

  warnings.push(...saved.warnings);
  if (releaseFailure)
    warnings.push(`Its terminal could not be closed yet, and Curfew will keep trying. ${releaseFailure}`);
  const commit = async (tx: Transaction): Promise<void> => {
    await saved.commit?.(tx);
    await updateAgent(tx, agent.id, {
      survivors: processes.length,
      // A kill would have blocked above on an incomplete copy. Other verbs do not, so they keep the flag.
      ...(purposeOf(verb) === "end" && { uncopied: false }),
      ...(!releaseFailure && { handle: null }),
    });
  };
  if (processes.length > 0) {
    const survivors = processes.map(({ pid, name, start }) => ({ pid, name, start }));
    const detail = `A last look found ${processCount(survivors.length)}: ${nameProcesses(survivors)}. Kill the agent again to retry.`;
    return { status: "failed", detail, receipt: { ...saved.receipt, survivors }, warnings, commit };
  }
  const detail = `${saved.detail} A last look found nothing running.`.trim();
  const result = { detail, receipt: saved.receipt, warnings, commit };
  if (untold?.mayRestart)
    return { ...result, status: "failed", detail: `It has ended, but ${untold.problem}` };
  if (untold) warnings.push(untold.problem);
  if (driver.isLocal) return { ...result, status: "succeeded" };

  // Stored first, so that of two last agents that end together, one sees that the other is done.
  await report(result);
  try {
    const place = await retire(context);
    return { status: "succeeded", detail: `${detail} ${place ?? ""}`.trim(), receipt: { place }, warnings };
  } catch (error) {
    if (isUnreachable(error)) throw error;
    return { status: "failed", detail: `It has ended, but ${explain(error)}`, warnings };
  }
}
