import { headers } from "next/headers";
import { reportError } from "@/lib/api/respond";
import type { ActionResult } from "@/lib/model/action-result";
import { type Context, currentRuntime } from "@/lib/runtime/runtime";
import { authenticate } from "@/lib/use-cases/auth/authenticate";
import { loggingRefusal } from "@/lib/use-cases/log/refusals";

/** What a server action returns, given its use case. */
export type Answer<UseCase extends (...args: never[]) => unknown> = Promise<
  ActionResult<Awaited<ReturnType<UseCase>>>
>;

/** Every export of a "use server" file is a public endpoint, so each one goes through this. */
export async function asCaller<Data>(
  name: string,
  useCase: (ctx: Context, headers: Headers) => Promise<Data>,
): Promise<ActionResult<Data>> {
  const runtime = currentRuntime();
  runtime.rightOfWay.claim();
  const requestHeaders = await headers();
  try {
    const ctx = await authenticate(runtime, requestHeaders);
    await runtime.agentRates.admit(ctx, "changes");
    return { data: await loggingRefusal(ctx, name, () => useCase(ctx, requestHeaders)) };
  } catch (error) {
    return { error: reportError(runtime, error) };
  }
}
