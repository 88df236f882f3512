import type { Runtime } from "./runtime";

/** Reads again only after something has been written. Callers share the answer, and must not change it. */
export function untilNextWrite<Answer>(
  read: (runtime: Runtime) => Promise<Answer>,
): (runtime: Runtime) => Promise<Answer> {
  const kept = new WeakMap<Runtime, { revision: number; answer: Promise<Answer> }>();
  return (runtime) => {
    const { revision } = runtime.changes;
    const earlier = kept.get(runtime);
    if (earlier?.revision === revision) return earlier.answer;
    const answer = read(runtime);
    kept.set(runtime, { revision, answer });
    answer.catch(() => kept.delete(runtime));
    return answer;
  };
}

/** For a loop that has nothing to do until something is written. `task` says whether it has work left even so. */
export function restingBetweenWrites(runtime: Runtime, task: () => Promise<boolean>): () => Promise<void> {
  let restsAt: number | null = null;
  return async () => {
    const { revision } = runtime.changes;
    if (restsAt !== revision) restsAt = (await task()) ? null : revision;
  };
}
