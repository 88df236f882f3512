import { setTimeout as sleep } from "node:timers/promises";
import { bringsBack } from "@/lib/model/phases";
import { currentStep, isOpen, isUnderWay, needsPerson } from "@/lib/model/progress";
import type { BatchView, OperationView } from "@/lib/model/shapes/operations";
import { stepLabel, UNDO_VERBS } from "@/lib/model/wording";
import { isCurfewError } from "@/lib/util/errors";
import { everyPage } from "@/lib/util/query";
import { oneLine } from "@/lib/util/terminal-text";
import type { Client } from "./client";
import { printOutcome, printStep } from "./describe-operation";
import type { CommonFlags } from "./flags";
import { answer, dim, print, showProgress } from "./output";
import { hasTerminal } from "./prompt";

/** How long to wait for a server that is restarting. The operation is stored, and will go on. */
const RECONNECT_MS = 60_000;

const WATCHED_WAIT_MS = 150;
const UNWATCHED_WAIT_MS = 10_000;

export function exitStatusOf(operations: OperationView[]): number {
  if (operations.some(({ status }) => !isOpen(status) && status !== "succeeded")) return 1;
  return operations.some(({ status }) => status === "blocked" || status === "awaiting-approval") ? 3 : 0;
}

/** Prints each step of a lone operation, and each block of any, as it happens. */
function narrator(): (operations: OperationView[]) => void {
  const told = new Set<string>();
  const isNews = (key: string): boolean => !told.has(key) && Boolean(told.add(key));
  return (operations) => {
    for (const operation of operations) {
      const isTold = operations.length === 1 && operation.status !== "awaiting-approval";
      const steps = isTold ? operation.steps.filter((step) => step.detail && !step.needsPerson) : [];
      for (const step of steps) if (isNews(`${step.name} ${step.status} ${step.detail}`)) printStep(step);
      if (!needsPerson(operation) || !isNews(operation.id + currentStep(operation.steps)?.name)) continue;
      printOutcome(operation);
      print("  Waiting. Ctrl-C stops the waiting, not the operation.");
    }
  };
}

function describeProgress(operations: OperationView[]): string {
  const going = operations.filter(({ status }) => isUnderWay(status));
  const steps = going
    .slice(0, 5)
    .map(({ agentName, steps }) => `${agentName}: ${stepLabel(currentStep(steps) ?? { name: "" })}`);
  return [`${operations.length - going.length} of ${operations.length} finished`, ...steps].join(" · ");
}

/**
 * Prints whom a request waits for, whenever that changes. It uses standard error, so that --json output stays valid.
 */
function approvalNarrator(): (operations: OperationView[]) => void {
  let told = "";
  return (operations) => {
    const waiting = operations.find(({ status }) => status === "awaiting-approval");
    const news =
      waiting && `Request ${waiting.requestId} needs approval. ${oneLine(waiting.steps[0]?.detail ?? "")}`;
    if (!news || news === told) return;
    const hint = told
      ? ""
      : `\nCtrl-C stops the waiting, not the request. To take it back: curfew requests cancel ${waiting.requestId}`;
    process.stderr.write(`${news}${hint}\n`);
    told = news;
  };
}

async function reread(client: Client, operations: OperationView[], waitMs: number): Promise<OperationView[]> {
  const ids = operations.filter(({ status }) => isUnderWay(status)).map(({ id }) => id);
  // Read by batch, because an approval adds operations for children that were spawned while it waited.
  const batchId = operations.find(({ status }) => status === "awaiting-approval")?.batchId;
  const query = batchId ? { batchId } : { ids: ids.join(), waitMs };
  for (const deadline = performance.now() + RECONNECT_MS; ; await sleep(250)) {
    try {
      const fresh = await everyPage("operations", (cursor) =>
        client.call("GET /operations", { ...query, cursor }),
      );
      return [...new Map([...operations, ...fresh].map((operation) => [operation.id, operation])).values()];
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
  const [narrate, narrateApproval] = [narrator(), approvalNarrator()];
  const isPending = (operation: OperationView): boolean =>
    isUnderWay(operation.status) && (isWatched || !needsPerson(operation));
  let operations = started;
  for (let pause = 10; flags.wait && operations.some(isPending); pause = Math.min(pause * 1.3, 250)) {
    narrateApproval(operations);
    // The server answers as soon as nothing is running, so only a block or an approval needs a pause.
    if (!operations.some(({ status }) => status === "running")) await sleep(pause);
    operations = await reread(client, operations, isWatched ? WATCHED_WAIT_MS : UNWATCHED_WAIT_MS);
    if (!isWatched) continue;
    narrate(operations);
    if (operations.length > 1) showProgress(describeProgress(operations));
  }
  showProgress("");
  return operations;
}

/** An agent comes back in its pane only once this command has left the prompt free. */
async function needsThisPane({ operations }: BatchView): Promise<boolean> {
  const returning = operations.filter(({ verb }) => bringsBack(verb));
  if (returning.length === 0 || !hasTerminal()) return false;
  const { sleeperHere } = await import("@/lib/backends/drivers/tmux/sleeping-pane");
  const sleeper = await sleeperHere(process.env);
  return returning.some(({ agentId }) => agentId === sleeper);
}

/** Waits for a batch, prints a result for each agent, and sets the exit status. */
export async function followBatch(
  client: Client,
  batch: BatchView,
  flags: CommonFlags,
  { offersUndo = true } = {},
): Promise<void> {
  const includesCaller = batch.operations.some(
    ({ agentId, actor }) => agentId === actor.id || agentId === process.env.CURFEW_AGENT_ID,
  );
  const mustLeave = includesCaller || (await needsThisPane(batch));
  const operations = mustLeave ? batch.operations : await follow(client, batch.operations, flags);
  process.exitCode = exitStatusOf(operations);
  await answer(flags, { ...batch, operations }, () => {
    for (const operation of operations) {
      const wasDone = batch.operations.some(
        ({ id, status }) => id === operation.id && status === "succeeded",
      );
      if (wasDone && batch.repeated.includes(operation.id))
        print(dim("It was done already, so nothing was changed. This is the earlier receipt:"));
      printOutcome(operation);
    }
    const stopped = operations.filter(
      ({ status, batchId }) => status === "succeeded" && batchId === batch.batchId,
    );
    const wayBack = stopped[0] && UNDO_VERBS[stopped[0].verb];
    if (offersUndo && wayBack && stopped.length > 1)
      print(dim(`To bring exactly these back: curfew ${wayBack} ${batch.batchId}`));
  });
}
