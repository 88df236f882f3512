import { setTimeout as sleep } from "node:timers/promises";
import type { Call } from "@/lib/api/calls";
import { isUnderWay, needsPerson } from "@/lib/model/progress";
import type { OperationView } from "@/lib/model/shapes/operations";

export const WAIT_SECONDS = 30;

/** Waits for operations to end, except those blocked on a person, which would outlast the tool call. */
export async function settled(
  rest: Call,
  started: OperationView[],
  abort: AbortSignal,
  seconds = WAIT_SECONDS,
): Promise<OperationView[]> {
  const isPending = (operation: OperationView): boolean =>
    isUnderWay(operation.status) && !needsPerson(operation);
  const deadline = performance.now() + seconds * 1000;
  let operations = started;
  for (
    let pause = 20;
    operations.some(isPending) && performance.now() < deadline && !abort.aborted;
    pause = Math.min(pause * 1.5, 500)
  ) {
    await sleep(Math.min(pause, deadline - performance.now()));
    const ids = operations
      .filter(isPending)
      .map(({ id }) => id)
      .join();
    // The operations are stored, so a server that is restarting is no failure of theirs.
    const fresh = await rest("GET /operations", { ids }).catch(() => null);
    operations = operations.map(
      (operation) => fresh?.operations.find(({ id }) => id === operation.id) ?? operation,
    );
  }
  return operations;
}

/** An agent that waited for its own stop would keep itself busy, and so hold that stop up. */
export function includesCaller(operations: OperationView[]): boolean {
  return operations.some(({ agentId, actor }) => agentId === actor.id);
}
