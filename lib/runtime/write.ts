import type { Transaction } from "@/db/database";
import { requireSpaceToRecord } from "./disk";
import type { Context, Runtime } from "./runtime";

/** Runs one transaction, then tells open dashboards to refetch. */
export async function write<T>(runtime: Runtime, work: (tx: Transaction) => Promise<T>): Promise<T> {
  requireSpaceToRecord(runtime);
  runtime.rightOfWay.claim();
  const result = await runtime.transact(work);
  runtime.rightOfWay.claim();
  runtime.changes.publish("records");
  return result;
}

/** For what a caller has asked for. It is rolled back if the caller has given up by then. */
export function writeFor<T>(
  { runtime, patience }: Context,
  work: (tx: Transaction) => Promise<T>,
): Promise<T> {
  return write(runtime, async (tx) => {
    const result = await work(tx);
    patience?.beginToAct();
    return result;
  });
}
