import fs from "node:fs";
import type { Transaction } from "@/db/database";
import { driverOf, runOf, updateAgent } from "@/lib/agents/store";
import { handoffFolder, uncollectedHandoff } from "@/lib/conversations/handoff";
import { messageOf } from "@/lib/errors";
import { storeText } from "@/lib/log/texts";
import { processCount } from "@/lib/util/format";
import { sha256 } from "@/lib/util/ids";
import type { StepContext, StepResult } from "../step";
import { rescue } from "./rescue";
import { nameProcesses } from "./terminate";

async function collectHandoff({ runtime, operation, agent, report }: StepContext): Promise<void> {
  const text = operation.receipt.handoff ? null : uncollectedHandoff(runtime.home, agent.id);
  if (!text) return;
  await report({
    detail: "Collected a handoff that it had written.",
    receipt: { handoff: { hash: sha256(text), source: "file" } },
    commit: async (tx) => updateAgent(tx, agent.id, { handoffHash: await storeText(tx, agent.id, text) }),
  });
}

/** Snapshots the directory now that nothing writes to it, removes the terminal, and looks once more. */
export async function cleanUp(context: StepContext): Promise<StepResult> {
  const { runtime, agent } = context;
  const driver = driverOf(runtime, agent);
  const saved = await rescue(context);
  await collectHandoff(context);
  fs.rmSync(handoffFolder(runtime.home, agent.id), { recursive: true, force: true });
  const releaseFailure = await driver.release(runOf(agent)).then(() => null, messageOf);
  const { processes } = await driver.inspect({ ...runOf(agent), handle: null });

  const warnings = [...saved.warnings];
  if (releaseFailure)
    warnings.push(`Its terminal could not be closed yet, and Curfew will keep trying. ${releaseFailure}`);
  const commit = async (tx: Transaction): Promise<void> => {
    await saved.commit?.(tx);
    await updateAgent(tx, agent.id, {
      survivors: processes.length,
      ...(!releaseFailure && { handle: null }),
    });
  };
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
