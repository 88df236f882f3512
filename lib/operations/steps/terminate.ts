import type { Transaction } from "@/db/database";
import type { ReceiptProcess } from "@/db/types";
import { isLive } from "@/lib/agents/phases";
import { driverOf, runOf, updateAgent } from "@/lib/agents/store";
import { SAVED_SCREEN_LINES, storeScreen } from "@/lib/log/screens";
import { groupBy } from "@/lib/util/collections";
import { formatDuration, listSome, processCount } from "@/lib/util/format";
import { sha256 } from "@/lib/util/ids";
import { bestEffort } from "@/lib/util/wait";
import type { Progress, StepContext, StepResult } from "../step";
import { rescue } from "./rescue";

/** A backend that hangs must not hold up the signal. */
const SCREEN_TIMEOUT_MS = 500;

const keyOf = ({ pid, start }: ReceiptProcess): string => `${pid}@${start}`;

export function nameProcesses(processes: ReceiptProcess[]): string {
  return listSome(processes.map(({ name, pid }) => `${name} (${pid})`));
}

async function captureScreen({ runtime, agent }: StepContext): Promise<Omit<Progress, "detail">> {
  const text =
    isLive(agent) &&
    (await bestEffort(
      driverOf(runtime, agent).readScreen(runOf(agent), SAVED_SCREEN_LINES),
      SCREEN_TIMEOUT_MS,
    ));
  if (!text) return {};
  return {
    receipt: { screenHash: sha256(text) },
    commit: async (tx) => updateAgent(tx, agent.id, { screenHash: await storeScreen(tx, text) }),
  };
}

function describeEnded(ended: ReceiptProcess[]): string {
  if (ended.length === 0) return "Nothing was running.";
  const bySignal = [...groupBy(ended, ({ signal }) => signal)].map(
    ([signal, group]) => `${group.length} after ${signal}`,
  );
  return `${processCount(ended.length)} seen to be gone: ${bySignal.join(", ")}.`;
}

async function terminate(context: StepContext, graceMs: number | null): Promise<StepResult> {
  const { runtime, operation, agent, abort, report } = context;
  // An adopted pane closes with its process, so the screen is saved before as well as after.
  const screenBefore = await captureScreen(context);
  if (screenBefore.commit) await report({ detail: "Saved its screen.", ...screenBefore });

  // Starts from the stored receipt, so that what was ended before a crash is still listed.
  const signalled = new Map(operation.receipt.processes.map((process) => [keyOf(process), process]));
  const { survivors, spared, containment, warnings, exit } = await driverOf(runtime, agent).stop(
    runOf(agent),
    {
      graceMs,
      abort,
      beforeSignal: (processes) => {
        for (const process of processes) signalled.set(keyOf(process), process);
        const signal = processes[0]?.signal;
        const wait =
          graceMs && signal !== "SIGKILL" ? ` SIGKILL follows after ${formatDuration(graceMs)}.` : "";
        return report({
          detail: `Sent ${signal} to ${processCount(processes.length)}.${wait}`,
          receipt: { processes: [...signalled.values()] },
        });
      },
    },
  );
  for (const survivor of survivors) signalled.delete(keyOf(survivor));

  const screenAfter = await captureScreen(context);
  const processes = [...signalled.values()];
  const receipt = { processes, survivors, spared, containment, ...screenAfter.receipt };
  const commit = async (tx: Transaction): Promise<void> => {
    await screenAfter.commit?.(tx);
    if (isLive(agent))
      await updateAgent(tx, agent.id, survivors.length > 0 ? { survivors: survivors.length } : { exit });
  };
  if (survivors.length === 0)
    return { status: "succeeded", detail: describeEnded(processes), receipt, warnings, commit };

  const saved = await rescue(context);
  return {
    status: "failed",
    detail: `${processCount(survivors.length)} survived: ${nameProcesses(survivors)}. Kill the agent again to retry.`,
    receipt: { ...receipt, ...saved.receipt },
    warnings: [...warnings, ...saved.warnings],
    commit,
  };
}

export function terminateGracefully(context: StepContext): Promise<StepResult> {
  return terminate(context, context.runtime.config.limits.grace);
}

export function terminateByForce(context: StepContext): Promise<StepResult> {
  return terminate(context, null);
}
