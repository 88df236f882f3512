/** Who waits for a git call: a stop or its preview, a check that repeats by itself, or someone who reads a diff. */
export type Purpose = "stop" | "background" | "reading";

/**
 * Each purpose has places of its own, so that none waits behind another. A call that turns out slow gives up its
 * `quick` place, so that a few repositories that hang do not hold up the rest. `all` counts those too.
 */
export const PLACES: Record<Purpose, { quick: number; all: number }> = {
  stop: { quick: 8, all: 48 },
  background: { quick: 2, all: 16 },
  reading: { quick: 2, all: 16 },
};

const SLOW_MS = 500;

class Lane {
  private readonly waiting = new Set<() => void>();
  private readonly quick = new Set<object>();
  private readonly all = new Set<object>();

  constructor(private readonly places: (typeof PLACES)[Purpose]) {}

  async run<Result>(abort: AbortSignal, call: () => Promise<Result>): Promise<Result> {
    const ticket = {};
    await this.untilAdmitted(ticket, abort);
    const timer = setTimeout(() => {
      this.quick.delete(ticket);
      this.admit();
    }, SLOW_MS);
    try {
      abort.throwIfAborted();
      return await call();
    } finally {
      clearTimeout(timer);
      this.quick.delete(ticket);
      this.all.delete(ticket);
      this.admit();
    }
  }

  private untilAdmitted(ticket: object, abort: AbortSignal): Promise<void> {
    abort.throwIfAborted();
    return new Promise((resolve, reject) => {
      const enter = (): void => {
        abort.removeEventListener("abort", leave);
        this.quick.add(ticket);
        this.all.add(ticket);
        resolve();
      };
      const leave = (): void => {
        this.waiting.delete(enter);
        reject(abort.reason);
      };
      abort.addEventListener("abort", leave);
      this.waiting.add(enter);
      this.admit();
    });
  }

  private admit(): void {
    for (const enter of this.waiting) {
      if (this.quick.size >= this.places.quick || this.all.size >= this.places.all) return;
      this.waiting.delete(enter);
      enter();
    }
  }
}

const LANES: Record<Purpose, Lane> = {
  stop: new Lane(PLACES.stop),
  background: new Lane(PLACES.background),
  reading: new Lane(PLACES.reading),
};

/** Every git that is started on this machine waits here for a place. One that is aborted meanwhile never starts. */
export function inGitQueue<Result>(
  purpose: Purpose,
  abort: AbortSignal,
  call: () => Promise<Result>,
): Promise<Result> {
  return LANES[purpose].run(abort, call);
}
