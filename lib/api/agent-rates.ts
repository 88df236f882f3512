import { RateLimiterMemory, type RateLimiterRes } from "rate-limiter-flexible";
import type { Context } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { appendEvent } from "@/lib/store/log/append";
import { CurfewError } from "@/lib/util/errors";
import { LIMITS } from "@/lib/util/limits";

/** Keeps an agent that is stuck in a loop from crowding out the people who would stop it. People are never limited. */
export class AgentRates {
  private readonly limiters = {
    reads: new RateLimiterMemory({ points: LIMITS.agentReadsPerMinute, duration: 60 }),
    changes: new RateLimiterMemory({ points: LIMITS.agentChangesPerMinute, duration: 60 }),
  };

  async admit(ctx: Context, kind: "reads" | "changes"): Promise<void> {
    if (ctx.actor.type !== "agent") return;
    const limiter = this.limiters[kind];
    const excess = await limiter.consume(ctx.actor.id).then(
      () => null,
      (tally: RateLimiterRes) => tally,
    );
    if (!excess) return;
    const error = new CurfewError(
      "RESOURCE_EXHAUSTED",
      `An agent may ask for ${limiter.points} ${kind} a minute.`,
      `Try again in ${Math.ceil(excess.msBeforeNext / 1000)} s.`,
    );
    // Only the first refusal in each minute can get its own event.
    const attempt = { kind: `too many ${kind} (${error.code})`, content: error.message };
    if (excess.consumedPoints > limiter.points + 1) ctx.runtime.futileAttempts.count(ctx, attempt);
    else if (ctx.runtime.futileAttempts.admit(ctx, attempt))
      await write(ctx.runtime, (tx) =>
        appendEvent(tx, ctx, { type: "call.refused", summary: error.message, data: { code: error.code } }),
      );
    throw error;
  }
}
