import { setTimeout as sleep } from "node:timers/promises";
import { isCurfewError } from "@/lib/errors";
import { currentStep, isUnderWay, needsPerson } from "@/lib/operations/progress";
import type { OperationPage, OperationView } from "@/lib/operations/view";
import type { Client } from "./client";
import { printOutcome, printStep } from "./describe";
import type { CommonFlags } from "./flags";
import { print } from "./output";
import { hasTerminal } from "./prompt";

/** How long to wait for a server that is restarting. The operation is stored, and will go on. */
const RECONNECT_MS = 60_000;

export function exitStatusOf(operations: OperationView[]): number {
  if (operations.some(({ status }) => !isUnderWay(status) && status !== "succeeded")) return 1;
  return operations.some(({ status }) => status === "blocked" || status === "awaiting-approval") ? 3 : 0;
}

/** Prints each step of a lone operation, and each block of any, as it happens. */
function narrator(): (operations: OperationView[]) => void {
  const told = new Set<string>();
  const isNews = (key: string): boolean => !told.has(key) && Boolean(told.add(key));
  return (operations) => {
    for (const operation of operations) {
      const steps =
        operations.length === 1 ? operation.steps.filter((step) => step.detail && !step.needsPerson) : [];
      for (const step of steps) if (isNews(`${step.name} ${step.status} ${step.detail}`)) printStep(step);
      if (!needsPerson(operation) || !isNews(operation.id + currentStep(operation.steps)?.name)) continue;
      printOutcome(operation);
      print("  Waiting. Ctrl-C stops the waiting, not the operation.");
    }
  };
}

async function reread(client: Client, operations: OperationView[]): Promise<OperationView[]> {
  const ids = operations.filter(({ status }) => isUnderWay(status)).map(({ id }) => id);
  for (const deadline = performance.now() + RECONNECT_MS; ; await sleep(250)) {
    try {
      const fresh = (await client.get<OperationPage>("/operations", { ids: ids.join() })).operations;
      return operations.map((operation) => fresh.find(({ id }) => id === operation.id) ?? operation);
    } catch (error) {
      if (!isCurfewError(error) || error.code !== "UNAVAILABLE" || performance.now() > deadline) throw error;
    }
  }
}

/** Waits for the outcome. Without a terminal nobody is there to lift a block, so a block ends the wait. */
export async function follow(
  client: Client,
  started: OperationView[],
  flags: CommonFlags,
): Promise<OperationView[]> {
  const isWatched = hasTerminal() && !flags.json;
  const narrate = narrator();
  const isPending = (operation: OperationView): boolean =>
    isUnderWay(operation.status) && (isWatched || !needsPerson(operation));
  let operations = started;
  for (let pause = 10; flags.wait && operations.some(isPending); pause = Math.min(pause * 1.3, 250)) {
    await sleep(pause);
    operations = await reread(client, operations);
    if (isWatched) narrate(operations);
  }
  return operations;
}
