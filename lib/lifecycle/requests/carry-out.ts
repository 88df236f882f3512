import type { Transaction } from "@/db/database";
import type { OperationRow } from "@/db/schema";
import { isPersonsChoice } from "@/lib/model/consent";
import { awaitsTurn, currentStep } from "@/lib/model/progress";
import type { SparedAgent } from "@/lib/model/shapes/impact";
import { closeOperation, logFor } from "@/lib/store/operations";
import { explain } from "@/lib/util/errors";
import type { Admission } from "./admission";
import {
  type Approved,
  type Batch,
  recordGateOnly,
  recordRefusal,
  scheduleOperation,
  startOperation,
} from "./create";
import { setGate } from "./set-gate";
import { waive } from "./waive";

/** Acts on one agent's admission, now that its batch is approved. */
export async function carryOut(
  tx: Transaction,
  batch: Batch,
  part: Approved & { admission: Admission; spared: SparedAgent[] },
): Promise<OperationRow> {
  const { agent, admission, waiting } = part;
  switch (admission.kind) {
    case "refuse":
      return recordRefusal(tx, batch, agent, explain(admission.error), waiting);
    case "later":
      return scheduleOperation(tx, batch, part);
    case "gate-only":
      return recordGateOnly(tx, batch, part);
    case "repeat":
      if (!waiting && !batch.isOnlyCounted)
        await logFor(
          tx,
          { ...admission.operation, reason: batch.reason },
          agent,
          {
            type: "operation.repeated",
            summary: `${batch.ctx.actor.name} asked for the same ${batch.verb} again.`,
          },
          batch.ctx,
        );
      if (batch.verb === "pause" && admission.operation.status !== "scheduled") {
        const {
          ctx: { actor, channel },
          id: batchId,
          reason,
          options,
        } = batch;
        await setGate(tx, { ...admission.operation, actor, channel, batchId, reason, options }, agent);
      }
      // Asking again with `allowDirty` is a way of saying "continue".
      if (batch.options.allowDirty && currentStep(admission.operation.steps)?.blockedOn === "work")
        await waive(tx, batch.ctx, admission.operation, agent, "work");
      // And asking again without `afterTurn` is a way of saying "now".
      if (!batch.options.afterTurn && awaitsTurn(admission.operation))
        await waive(tx, batch.ctx, admission.operation, agent, "turn");
      if (
        batch.options.acceptLoss &&
        isPersonsChoice(batch.ctx.actor, part.grant.approval) &&
        currentStep(admission.operation.steps)?.blockedOn === "loss"
      )
        await waive(tx, batch.ctx, admission.operation, agent, "loss");
      if (waiting)
        await closeOperation(
          tx,
          waiting,
          agent,
          "superseded",
          `${admission.operation.actor.name}'s ${batch.verb} came first (${admission.operation.id}).`,
        );
      return admission.operation;
    case "start": {
      if (admission.supersedes) {
        const summary = `Superseded by a ${batch.verb} from ${batch.ctx.actor.name}.`;
        await closeOperation(tx, admission.supersedes, agent, "superseded", summary);
      }
      const warnings = part.spared
        .filter(({ rootId }) => rootId === agent.id)
        .map(({ name, reason }) => `The agent ${name} was spared, because ${reason}.`);
      // A person's pause supersedes an unpause that was lifting the old gate, so it sets a new one.
      const isLifting = admission.supersedes?.verb === "unpause" && batch.ctx.actor.type === "person";
      return startOperation(
        tx,
        batch,
        isLifting ? { ...part, agent: { ...agent, gate: null } } : part,
        admission.options,
        warnings,
      );
    }
  }
}
