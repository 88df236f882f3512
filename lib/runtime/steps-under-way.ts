/** The operations that this server is working on without a break. Whoever waits for one need not ask the database. */
export class StepsUnderWay {
  private readonly steps = new Map<string, Promise<unknown>>();

  during<Result>(id: string, abort: AbortSignal, step: Promise<Result>): Promise<Result> {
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
