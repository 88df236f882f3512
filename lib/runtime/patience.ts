import { CurfewError } from "@/lib/util/errors";

/** How long a caller waits. It reports a failure after that, so the call must not begin to act later. */
export class Patience {
  private readonly endsAt: number;
  private hasActed = false;

  constructor(
    ms: number,
    private readonly hungUp: AbortSignal,
  ) {
    this.endsAt = performance.now() + ms;
  }

  /** A call that has begun to act is finished either way. */
  requireWaiting(): void {
    if (this.hasActed || (performance.now() < this.endsAt && !this.hungUp.aborted)) return;
    throw new CurfewError(
      "FAILED_PRECONDITION",
      "The call was dropped, because Curfew got to it only after its caller had stopped waiting.",
      "Nothing was changed. Ask again.",
    );
  }

  beginToAct(): void {
    this.requireWaiting();
    this.hasActed = true;
  }
}
