import type { Transaction } from "@/db/database";
import { allDone, asError, batched } from "@/lib/util/batched";
import type { Runtime } from "./runtime";
import { write } from "./write";

type Work = (tx: Transaction) => Promise<unknown>;

const share = batched<Runtime, Work, unknown>(async (runtime, works) => {
  try {
    return await write(runtime, (tx) => allDone(works.map((work) => work(tx))));
  } catch (error) {
    if (works.length === 1) throw error;
    // One failure rolled back all of them, so each is retried in its own transaction.
    return Promise.all(works.map((work) => write(runtime, work).catch(asError)));
  }
});

/**
 * Like `write`, but concurrent calls share one transaction, so that their reads and writes are batched into few
 * statements. Use it only for work on one agent that does not depend on other agents' rows.
 */
export function writeTogether<Result>(
  runtime: Runtime,
  work: (tx: Transaction) => Promise<Result>,
): Promise<Result> {
  return share(runtime, work) as Promise<Result>;
}
