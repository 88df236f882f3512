import type { Transaction } from "@/db/database";
import type { AgentRow, OperationRow } from "@/db/schema";
import type { Blocker } from "@/db/types";
import { withCurrentStep } from "@/lib/model/progress";
import type { Context } from "@/lib/runtime/runtime";
import { withdrawOperationMessages } from "@/lib/store/messages";
import { updateOperation } from "@/lib/store/operation-changes";
import { logFor } from "@/lib/store/operations";

type Waivable = Exclude<Blocker, "backend">;

const CHOICES: Record<Waivable, string> = {
  work: "and keep a rescue snapshot",
  children: "without its children",
  answer: "without its answer",
  readiness: "without seeing it ready",
  loss: "and accept the loss of its disk",
  turn: "without waiting for the end of its turn",
};

export async function unblock(
  tx: Transaction,
  operation: OperationRow,
  changes: Partial<OperationRow> = {},
): Promise<void> {
  const steps = withCurrentStep(operation.steps, { status: "running", detail: null });
  await updateOperation(tx, operation.id, { status: "running", steps, ...changes });
}

/** Lets a blocked operation continue despite this blocker. */
export async function waive(
  tx: Transaction,
  ctx: Context,
  operation: OperationRow,
  agent: AgentRow,
  blocker: Waivable,
): Promise<void> {
  const { options } = operation;
  const granted =
    blocker === "work" ? { allowDirty: true } : { waived: [...(options.waived ?? []), blocker] };
  await unblock(tx, operation, { options: { ...options, ...granted } });
  await withdrawOperationMessages(tx, operation.id);
  await logFor(
    tx,
    operation,
    agent,
    { type: "operation.continued", summary: `${ctx.actor.name} chose to go ahead ${CHOICES[blocker]}.` },
    ctx,
  );
}
