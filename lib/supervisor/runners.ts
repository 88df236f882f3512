/** One running task per key, for as long as the key is wanted. */
export class Runners {
  private readonly running = new Map<string, AbortController>();

  constructor(
    private readonly run: (key: string, abort: AbortSignal) => Promise<void>,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Starts a task for each key that has none, and stops those whose key is no longer wanted. */
  keep(keys: string[]): void {
    const wanted = new Set(keys);
    for (const [key, runner] of this.running) if (!wanted.has(key)) runner.abort();
    for (const key of wanted) {
      if (this.running.has(key)) continue;
      const runner = new AbortController();
      this.running.set(key, runner);
      this.run(key, runner.signal)
        .catch((error) => runner.signal.aborted || this.onError(error))
        .finally(() => this.running.delete(key));
    }
  }
}
