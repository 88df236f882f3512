// A step changes little of an operation's steps and receipt, and only that part is sent.

import { sql } from "drizzle-orm";
import { mergeChanges, type RowChange, runNow, updatesTo } from "@/db/bulk";
import type { Transaction } from "@/db/database";
import { queuedWrite } from "@/db/queued-writes";
import { type OperationRow, operations } from "@/db/schema";
import { batchedWrite } from "@/lib/util/batched";

type Change = RowChange<typeof operations>;
type Stored = Pick<OperationRow, "steps" | "receipt">;

const replace = updatesTo(operations);
const patch = updatesTo(operations, {
  steps: sql`(select jsonb_agg(coalesce(nullif(changed.steps -> (place::int - 1), 'null'), step) order by place)
    from jsonb_array_elements(${operations.steps}) with ordinality as stored(step, place))`,
  receipt: sql`${operations.receipt} || changed.receipt`,
});

/** A step that stays is null, and a field of the receipt that stays is left out. A patch cannot remove either. */
function asPatch({ steps, receipt, ...rest }: Change, stored: Stored): Change | null {
  if (steps?.length !== stored.steps.length || !receipt) return null;
  const before: Record<string, unknown> = { ...stored.receipt };
  const after: Record<string, unknown> = { ...receipt };
  if (Object.keys(before).some((key) => before[key] !== undefined && after[key] === undefined)) return null;
  return {
    ...rest,
    steps: steps.map((step, index) => (step === stored.steps[index] ? null : step)),
    receipt: Object.fromEntries(Object.entries(receipt).filter(([key, value]) => value !== before[key])),
  } as unknown as Change;
}

const change = queuedWrite<Change & { stored?: Stored }>({
  table: operations,
  statementsFor(changes) {
    const [patches, replacements]: [Change[], Change[]] = [[], []];
    for (const { stored, ...whole } of mergeChanges(changes)) {
      const part = stored && asPatch(whole, stored);
      if (part) patches.push(part);
      else if (Object.keys(whole).length > 1) replacements.push(whole);
    }
    return [...patch(patches), ...replace(replacements)];
  },
});

/** Call it first in a transaction. The changes that are sent along with it then leave out what stays as it is. */
export function noteAsStored(tx: Transaction, stored: OperationRow): Promise<void> {
  return change(tx, { id: stored.id, stored });
}

export function updateOperation(tx: Transaction, id: string, changes: Partial<OperationRow>): Promise<void> {
  return change(tx, { ...changes, id });
}

/** For one that waited. Unlike `updateOperation` it runs after what is queued, which may free its agent first. */
export const takeUpOperation = batchedWrite((tx: Transaction, changes: Change[]) =>
  runNow(tx, ...replace(changes)),
);
