import type { Transaction } from "@/db/database";
import type { AgentRow, OperationRow } from "@/db/schema";
import type { Gate, OperationOptions } from "@/db/types";
import { updateAgent } from "@/lib/store/agents";
import { loadFleetGate } from "@/lib/store/gates";
import { logFor } from "@/lib/store/operations";
import { equalsIgnoringCase } from "@/lib/util/fold-case";

export const GATE_DETAIL = "Nothing may wake it or spawn under it.";

/**
 * An earlier gate stays, so that lifting this pause does not lift another. But a person's own pause replaces a gate
 * that an agent could lift, or one that Pause all set.
 */
async function outranks(tx: Transaction, { actor, batchId }: OperationRow, earlier: Gate): Promise<boolean> {
  const fleetBatchId = (await loadFleetGate(tx))?.batchId;
  return (
    actor.type === "person" &&
    batchId !== fleetBatchId &&
    (earlier.by.type !== "person" || earlier.batchId === fleetBatchId)
  );
}

export function wouldGateIssue({ issues = [] }: OperationOptions, agent: AgentRow): boolean {
  return !agent.gate?.holdsIssue && issues.some((issue) => equalsIgnoringCase(agent.issue, issue));
}

export async function setGate(tx: Transaction, operation: OperationRow, agent: AgentRow): Promise<void> {
  const { actor, reason, batchId, options } = operation;
  const earlier = agent.gate;
  const gatesIssue = wouldGateIssue(options, agent);
  if (earlier && !(await outranks(tx, operation, earlier))) {
    if (!gatesIssue) return;
    await updateAgent(tx, agent.id, {
      gate: { ...earlier, holdsIssue: true, issueHold: { by: actor, reason } },
    });
    await logFor(tx, operation, agent, {
      type: "gate.set",
      summary: `No agent may take up its issue, ${agent.issue}.`,
    });
    return;
  }
  const kept = earlier?.holdsIssue && {
    holdsIssue: true,
    issueHold: earlier.issueHold ?? { by: earlier.by, reason: earlier.reason },
  };
  await updateAgent(tx, agent.id, {
    gate: { by: actor, reason, at: new Date().toISOString(), batchId, holdsIssue: gatesIssue, ...kept },
  });
  await logFor(tx, operation, agent, { type: "gate.set", summary: GATE_DETAIL });
}
