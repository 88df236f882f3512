// Turns what an offline command did to one agent into an operation.
import type { Transaction } from "@/db/database";
import type { AgentRow, OperationRow } from "@/db/schema";
import type { Step } from "@/db/types";
import { admit } from "@/lib/lifecycle/requests/admission";
import { carryOut } from "@/lib/lifecycle/requests/carry-out";
import type { Batch } from "@/lib/lifecycle/requests/create";
import type { Grant } from "@/lib/lifecycle/requests/terms";
import { updateAgent } from "@/lib/store/agents";
import type { Progress } from "@/lib/store/journal";
import { updateOperation } from "@/lib/store/operation-changes";
import { closeOperation, holdingOperation, logFor } from "@/lib/store/operations";

/** A freeze or a thaw is whole as it is. If it no longer holds, the next look at the agent says so. */
async function recordAsDone(
  tx: Transaction,
  operation: OperationRow,
  agent: AgentRow,
  done: Progress,
): Promise<void> {
  const { summary = "", processes, spared = [] } = done;
  const [status, frozen] = ["succeeded", done.by === "freeze"] as const;
  await updateAgent(
    tx,
    agent.id,
    frozen ? { phase: "paused", frozen } : { phase: "running", frozen, gate: null },
  );
  await logFor(tx, operation, agent, { type: frozen ? "agent.paused" : "agent.unpaused", summary });
  const now = new Date().toISOString();
  const steps: Step[] = [
    ...operation.steps.filter((step) => step.status === "succeeded"),
    { name: "offline", status, startedAt: now, endedAt: now, detail: summary },
  ];
  await closeOperation(
    tx,
    { ...operation, steps, receipt: { ...operation.receipt, processes, spared } },
    agent,
    status,
    summary,
  );
}

/** The signals have been sent. The stop goes on from there, to verify, save the work and clean up. */
async function resumeAtSignals(
  tx: Transaction,
  operation: OperationRow,
  { processes }: Progress,
): Promise<void> {
  const now = new Date().toISOString();
  const at = operation.steps.findIndex(({ name }) => name === "terminate");
  const steps = operation.steps.map((step, index): Step => {
    if (index > at || step.status === "succeeded") return step;
    if (index === at) return { ...step, status: "running", startedAt: now };
    return {
      ...step,
      status: "skipped",
      startedAt: now,
      endedAt: now,
      detail: "It had been stopped offline.",
    };
  });
  await updateOperation(tx, operation.id, { steps, receipt: { ...operation.receipt, processes } });
}

interface OfflinePart {
  agent: AgentRow;
  grant: Grant;
  done: Progress | undefined;
  /** A later command has undone it, so whatever it left unfinished is not made up for. */
  isUndone: boolean;
}

export async function recordOffline(
  tx: Transaction,
  batch: Batch,
  { agent, grant, done, isUndone }: OfflinePart,
): Promise<void> {
  const { ctx, verb } = batch;
  const isWhole = done?.status === "succeeded" && (done.by === "freeze" || done.by === "thaw");
  const wasSignalled = done?.by === "stop";
  if (isUndone && !isWhole && !wasSignalled) return;
  const options = { ...batch.options, stop: verb === "pause" && wasSignalled };
  const holder = await holdingOperation(tx, agent.id);
  const part = { agent, grant, spared: [], approver: ctx };
  // The stop that this undoes has yet to be finished, and must be first.
  if (verb === "unpause" && holder && !isWhole) {
    const later = { ...batch, options: { ...options, at: ctx.runtime.clock.now().toISOString() } };
    await carryOut(tx, later, { ...part, admission: { kind: "later" } });
    return;
  }
  const hasHappened = isWhole || wasSignalled;
  const admitted = await admit(tx, ctx, verb, agent, options, true);
  // What has happened is recorded, whatever Curfew would have said to it. Only a stop that is past its signals goes on.
  const admission =
    hasHappened &&
    admitted.kind !== "gate-only" &&
    !(verb === "unpause" && admitted.kind === "refuse" && !holder)
      ? ({ kind: "start", options, supersedes: holder } as const)
      : admitted;
  const operation = await carryOut(tx, batch, { ...part, admission });
  if (admission.kind !== "start" || !done) return;
  if (isWhole) await recordAsDone(tx, operation, agent, done);
  if (wasSignalled) await resumeAtSignals(tx, operation, done);
}
