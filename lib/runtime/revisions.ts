import type { Runtime } from "./runtime";

/** Caches a read until the next write. Callers share the result, and must not mutate it. */
export function cachedUntilWrite<Answer>(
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

/** Skips a loop's task until the next write, unless the task returned true to say that it has more to do. */
export function idleUntilWrite(runtime: Runtime, task: () => Promise<boolean>): () => Promise<void> {
  let restsAt: number | null = null;
  return async () => {
    const { revision } = runtime.changes;
    if (restsAt !== revision) restsAt = (await task()) ? null : revision;
  };
}
