import { setTimeout as sleep } from "node:timers/promises";
import type { ReceiptProcess } from "@/db/types";
import { driverOf, runOf } from "@/lib/agents/store";
import { PASTE_SETTLE_MS } from "@/lib/conversations/deliver";
import { whyCannotBeAsked } from "@/lib/conversations/reach";
import { viewTerminal } from "@/lib/conversations/terminal";
import { pollUntil } from "@/lib/util/wait";
import type { StepContext } from "../step";
import { onReceipt } from "./on-receipt";

/**
 * Types the CLI's own exit command, which lets it close its conversation properly. It is a courtesy:
 * whatever goes wrong, signals follow. `beforeTyping` puts the processes on the receipt first.
 */
export async function askToExit(
  context: StepContext,
  beforeTyping: (command: string, processes: ReceiptProcess[]) => Promise<void>,
): Promise<void> {
  const { runtime, operation, agent, abort } = context;
  const command = runtime.harnesses.of(agent).prompt?.exitCommand;
  if (!command || whyCannotBeAsked(runtime, agent)) return;
  const driver = driverOf(runtime, agent);
  const run = runOf(agent);
  const view = await viewTerminal(runtime, agent).catch(() => null);
  if (view?.state !== "ready" || view.isBusy) return;

  const { processes } = await driver.inspect(run);
  await beforeTyping(command, onReceipt(processes, null));
  try {
    await driver.stageText(run, operation.id, command);
    await driver.pasteStaged(run, operation.id);
    await sleep(PASTE_SETTLE_MS, undefined, { signal: abort });
    // Some CLIs list matching commands beside it, inside the box.
    const { input } = await viewTerminal(runtime, agent);
    if (!input.split("\n").some((line) => line.trim() === command)) return;
    await driver.pressKey(run, "Enter");
    const hasEnded = async (): Promise<boolean> =>
      (await driver.observe([run])).get(run.runId)?.state !== "alive";
    await pollUntil(hasEnded, { timeoutMs: runtime.config.limits.exit, signal: abort });
  } catch {
    abort.throwIfAborted();
  }
}
