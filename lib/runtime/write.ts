import type { Transaction } from "@/db/database";
import { requireSpaceToRecord } from "./disk";
import type { Runtime } from "./runtime";

/** Runs one transaction, then tells open dashboards to refetch. */
export async function write<T>(runtime: Runtime, work: (tx: Transaction) => Promise<T>): Promise<T> {
  requireSpaceToRecord(runtime);
  runtime.rightOfWay.claim();
  const result = await runtime.transact(work);
  runtime.rightOfWay.claim();
  runtime.changes.publish("records");
  return result;
}
