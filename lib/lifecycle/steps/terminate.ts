import type { Transaction } from "@/db/database";
import type { ReceiptProcess } from "@/db/types";
import { withFreshCliState } from "@/lib/lifecycle/runs/cli-state";
import { purposeOf } from "@/lib/lifecycle/runs/disk";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { readFinalScreen, readWholeScreen } from "@/lib/lifecycle/runs/final-screen";
import { isLive } from "@/lib/model/phases";
import { updateAgent } from "@/lib/store/agents";
import { loadText, storeText } from "@/lib/store/log/texts";
import { groupBy } from "@/lib/util/collections";
import { formatDuration, nameProcesses, processCount } from "@/lib/util/format";
import { sha256 } from "@/lib/util/ids";
import { keepSessionOpen } from "./other-tool";
import { keepPlace } from "./own-terminal";
import { rescue } from "./rescue";
import { leaveSharedServer } from "./shared-turn";
import type { Progress, StepContext, StepResult } from "./step";

const keyOf = ({ pid, start }: ReceiptProcess): string => `${pid}@${start}`;

function savingScreen({ agent }: StepContext, text: string | null): Omit<Progress, "detail"> {
  if (!text) return {};
  return {
    receipt: { screenHash: sha256(text) },
    commit: async (tx) => updateAgent(tx, agent.id, { screenHash: await storeText(tx, agent.id, text) }),
  };
}

function describeEnded(ended: ReceiptProcess[]): string {
  if (ended.length === 0) return "Nothing was running.";
  const bySignal = [...groupBy(ended, ({ signal }) => signal)].map(
    ([signal, group]) => `${group.length} after ${signal ?? "its own exit"}`,
  );
  return `${processCount(ended.length)} seen to be gone: ${bySignal.join(", ")}.`;
}

async function terminate(context: StepContext, graceMs: number | null): Promise<StepResult> {
  const { runtime, operation, agent, abort, report } = context;
  // Starts from the stored receipt, so that what was ended before a crash is still listed.
  const signalled = new Map(operation.receipt.processes.map((process) => [keyOf(process), process]));
  const record = (detail: string, processes: ReceiptProcess[]): Promise<void> => {
    for (const process of processes) signalled.set(keyOf(process), process);
    return report({ detail, receipt: { processes: [...signalled.values()] } });
  };

  const savedBefore = signalled.size > 0 ? await loadText(runtime.db, operation.receipt.screenHash) : null;
  // After SIGKILL the screen can still be read, except in an adopted pane or on a remote backend.
  const mayBeLost = isLive(agent) && (graceMs !== null || agent.adopted || !driverOf(runtime, agent).isLocal);
  const screenBefore = savedBefore ?? (mayBeLost ? await readWholeScreen(runtime, agent) : null);
  if (screenBefore && !savedBefore)
    await report({ detail: "Saved its screen.", ...savingScreen(context, screenBefore) });
  if (isLive(agent) && signalled.size === 0) {
    // A permission mode that was lowered a moment ago shows only on the screen.
    const showsMode = runtime.harnesses.of(agent).permissions !== undefined;
    const screen = mayBeLost || !showsMode ? screenBefore : await readWholeScreen(runtime, agent);
    await withFreshCliState(runtime, agent, screen);
  }
  const shared = await leaveSharedServer(context);
  await keepSessionOpen(context);
  await keepPlace(context);

  // Always by signal, never by its exit command or keys: on those, Claude Code deletes its work tree.
  runtime.supervisor.stoppingRuns.add(agent.runId);
  const { survivors, spared, containment, warnings, exit, containers, proof } = await driverOf(runtime, agent)
    .stop(runOf(agent), {
      graceMs,
      purpose: purposeOf(operation.verb),
      abort,
      beforeSignal: (processes) => {
        const signal = processes[0]?.signal;
        if (!signal) return record("Asked its backend to stop it.", []);
        const wait =
          graceMs && signal !== "SIGKILL" ? ` SIGKILL follows after ${formatDuration(graceMs)}.` : "";
        return record(`Sent ${signal} to ${processCount(processes.length)}.${wait}`, processes);
      },
    })
    .finally(() => runtime.supervisor.stoppingRuns.delete(agent.runId));
  warnings.push(...shared.warnings);
  for (const survivor of survivors) signalled.delete(keyOf(survivor));

  const screenAfter = savingScreen(
    context,
    isLive(agent)
      ? await readFinalScreen(runtime, agent, screenBefore ?? runtime.vitals.of(agent).screen)
      : null,
  );
  const processes = [...signalled.values()];
  const receipt = {
    processes,
    survivors,
    spared,
    containment,
    ...(containers && { containers }),
    ...screenAfter.receipt,
  };
  const commit = async (tx: Transaction): Promise<void> => {
    await screenAfter.commit?.(tx);
    await updateAgent(tx, agent.id, {
      survivors: survivors.length,
      ...(isLive(agent) && survivors.length === 0 && { exit }),
    });
  };
  if (survivors.length === 0)
    return { status: "succeeded", detail: proof ?? describeEnded(processes), receipt, warnings, commit };

  const saved = await rescue(context);
  return {
    status: "failed",
    detail: `${processCount(survivors.length)} survived: ${nameProcesses(survivors)}. Kill the agent again to retry.`,
    receipt: { ...receipt, ...saved.receipt },
    warnings: [...warnings, ...saved.warnings],
    commit: async (tx) => {
      await commit(tx);
      await saved.commit?.(tx);
    },
  };
}

export function terminateGracefully(context: StepContext): Promise<StepResult> {
  return terminate(context, context.operation.options.escalated ? null : context.runtime.config.limits.grace);
}

export function terminateByForce(context: StepContext): Promise<StepResult> {
  return terminate(context, null);
}
