import type { Context } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { appendEvent } from "@/lib/store/log/append";
import { type ErrorCode, isCurfewError } from "@/lib/util/errors";

/** Other codes mean that the call was malformed or that Curfew failed, and are not logged. */
const REFUSALS: ErrorCode[] = ["PERMISSION_DENIED", "FAILED_PRECONDITION", "CONFLICT", "RESOURCE_EXHAUSTED"];

/** Runs a call that would change something, and logs it if it is refused. */
export async function loggingRefusal<Answer>(
  ctx: Context,
  call: string,
  run: () => Answer | Promise<Answer>,
): Promise<Answer> {
  try {
    return await run();
  } catch (error) {
    if (isCurfewError(error) && REFUSALS.includes(error.code) && !error.isLogged) {
      const event = {
        type: "call.refused",
        summary: error.message,
        data: { call, code: error.code, ...error.logData },
      } as const;
      if (ctx.runtime.futileAttempts.admit(ctx, { kind: `${call} (${error.code})`, content: event }))
        await write(ctx.runtime, (tx) => appendEvent(tx, ctx, event));
      error.isLogged = true;
    }
    throw error;
  }
}
