/** Runs the tasks for one key one after another, so that only one thing at a time acts on an agent. */
export class KeyedMutex {
  private readonly tails = new Map<string, Promise<unknown>>();

  runExclusive<T>(key: string, task: () => Promise<T>): Promise<T> {
    const result = (this.tails.get(key) ?? Promise.resolve()).then(task);
    const tail = result
      .catch(() => {})
      .then(() => {
        if (this.tails.get(key) === tail) this.tails.delete(key);
      });
    this.tails.set(key, tail);
    return result;
  }

  isLocked(key: string): boolean {
    return this.tails.has(key);
  }

  async drained(): Promise<void> {
    await Promise.all(this.tails.values());
  }
}
