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
    // One failure has undone them all, so each gets a transaction of its own.
    return Promise.all(works.map((work) => write(runtime, work).catch(asError)));
  }
});

/**
 * Like `write`, but works that arrive together share one transaction and run side by side in it, so that their
 * reads and writes merge into few statements. Only for work that concerns one agent and counts no others.
 */
export function writeTogether<Result>(
  runtime: Runtime,
  work: (tx: Transaction) => Promise<Result>,
): Promise<Result> {
  return share(runtime, work) as Promise<Result>;
}
