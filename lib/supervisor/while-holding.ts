import type { Transaction } from "@/db/database";
import { isOutage } from "@/db/outage";
import type { OperationRow } from "@/db/schema";
import { bringsBack } from "@/lib/model/phases";
import { currentStepIndex, isUnderWay } from "@/lib/model/progress";
import type { Runtime } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { writeTogether } from "@/lib/runtime/write-together";
import { noteAsStored } from "@/lib/store/operation-changes";
import { getOperation, requireVersion } from "@/lib/store/operations";

interface Known {
  operation: OperationRow;
  version: string;
}

/** Returns the row as it leaves it, or null if it cannot be sure of that. */
type Change = (tx: Transaction, current: OperationRow) => Promise<OperationRow | null>;

/**
 * Makes the function through which one step writes. That returns false, and changes nothing, once the operation has
 * been superseded or cancelled.
 */
export function writerForStep(runtime: Runtime, atStart: Known): (change: Change) => Promise<boolean> {
  const { id, verb, steps } = atStart.operation;
  // A start counts the other running agents against the cap, so it cannot share a transaction.
  const transact = bringsBack(verb) ? write : writeTogether;
  let known: Known | null = bringsBack(verb) ? null : atStart;

  /** Almost always nobody else has touched the row, so it is not read again. */
  async function changeIfUntouched({ operation, version }: Known, change: Change): Promise<boolean> {
    let next = "";
    const onNextVersion = (told: string): string => (next = told);
    try {
      const changed = await transact(runtime, async (tx) => {
        await requireVersion(tx, { id, version, onNextVersion });
        await noteAsStored(tx, operation);
        return change(tx, operation);
      });
      known = changed && { operation: changed, version: next };
      return true;
    } catch (error) {
      if (isOutage(error)) throw error;
      // Writing over a row that has changed may break a constraint first. Any other fault comes up again.
      return false;
    }
  }

  return async (change) => {
    const expected = known;
    known = null;
    if (expected && (await changeIfUntouched(expected, change))) return true;
    return transact(runtime, async (tx) => {
      const current = await getOperation(tx, id);
      // A replica that has lost its backend may find that the next owner has moved on.
      const isHolding =
        isUnderWay(current.status) && currentStepIndex(current.steps) === currentStepIndex(steps);
      if (isHolding) await change(tx, current);
      return isHolding;
    });
  };
}
