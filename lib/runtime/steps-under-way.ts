/** The operations that this server is working on without a break. Whoever waits for one need not ask the database. */
export class StepsUnderWay {
  private readonly steps = new Map<string, Promise<unknown>>();

  /** `step` gives how long to wait before the next. */
  during(id: string, abort: AbortSignal, step: Promise<number | null>): Promise<number | null> {
    const over = new Promise<void>((resolve) => {
      const end = (): void => {
        abort.removeEventListener("abort", end);
        // A step that follows at once has taken this one's place by then.
        setImmediate(() => {
          if (this.steps.get(id) === over) this.steps.delete(id);
          resolve();
        });
      };
      abort.addEventListener("abort", end);
      step.then(end, end);
    });
    this.steps.set(id, over);
    return step;
  }

  /** Resolves when a step of one of these has ended. Undefined if none is under way. */
  endOfAny(ids: string[]): Promise<unknown> | undefined {
    return ids.map((id) => this.steps.get(id)).find(Boolean);
  }
}
