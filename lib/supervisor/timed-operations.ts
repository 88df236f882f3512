import { agendaOf, startDue } from "@/lib/lifecycle/requests/start-due";
import type { Runtime } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";

/** It compares dates and sets no timer, so a restart or a laptop's sleep only makes an operation late. */
export function timedOperationStarter(runtime: Runtime): () => Promise<void> {
  let seen = { revision: -1, nextAt: 0 };
  return async () => {
    const { revision } = runtime.changes;
    const now = runtime.clock.now().getTime();
    if (!runtime.replicas.isLeader || (revision === seen.revision && now < seen.nextAt)) return;
    const { lapsed, due, nextAt } = await agendaOf(runtime.db, now);
    if (lapsed.length + due.length === 0) {
      seen = { revision, nextAt };
      return;
    }
    await write(runtime, (tx) => startDue(tx, runtime));
    runtime.supervisor.advanceSoon();
  };
}
