import { symmetricDecrypt, symmetricEncrypt } from "better-auth/crypto";
import { eq, lt } from "drizzle-orm";
import { idempotentCalls } from "@/db/schema";
import { loadSecret } from "@/lib/auth/better-auth";
import { CurfewError } from "@/lib/errors";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { sha256 } from "@/lib/util/ids";
import { errorResponse } from "./respond";

const KEEP_MS = 86_400_000;

interface Attempt {
  key: string;
  /** The method, address and body. */
  asked: string;
  run(): Promise<Response>;
}

async function attempt(
  { runtime, actor }: Context,
  id: string,
  { key, asked, run }: Attempt,
): Promise<Response> {
  const { db } = runtime;
  const [isOwn, fingerprint] = [eq(idempotentCalls.id, id), sha256(key + asked)];
  const cipherKey = sha256(loadSecret(runtime.home) + actor.id + key);
  // Stored before the call acts, so that not even a crash lets a retry act again.
  const claimed = await db
    .insert(idempotentCalls)
    .values({ id, fingerprint })
    .onConflictDoNothing()
    .returning();
  if (claimed.length > 0) {
    const response = await run().catch((error) => errorResponse(runtime, error));
    // A refusal changed nothing, so its key is free again.
    if (response.status >= 400 && response.status < 500) await db.delete(idempotentCalls).where(isOwn);
    else
      await db
        .update(idempotentCalls)
        .set({
          status: response.status,
          answer: await symmetricEncrypt({ key: cipherKey, data: await response.clone().text() }),
        })
        .where(isOwn);
    return response;
  }

  const [earlier] = await db.select().from(idempotentCalls).where(isOwn);
  if (earlier?.fingerprint !== fingerprint)
    throw new CurfewError(
      "INVALID_ARGUMENT",
      "That Idempotency-Key was used for a different request.",
      "Use a new key for each new request.",
    );
  if (!earlier.status || !earlier.answer)
    throw new CurfewError(
      "CONFLICT",
      "The first request with that Idempotency-Key was cut off, and may have acted.",
      "Look in the log, and use a new key if it did not.",
    );
  const body = await symmetricDecrypt({ key: cipherKey, data: earlier.answer });
  return new Response(body, {
    status: earlier.status,
    headers: { "Content-Type": "application/json", "Idempotent-Replayed": "true" },
  });
}

/** Runs a call once for each caller and key. A retry waits for the first, and gets its answer. */
export function once(ctx: Context, call: Attempt): Promise<Response> {
  if (!/^[ -~]{1,255}$/.test(call.key))
    throw new CurfewError(
      "INVALID_ARGUMENT",
      "An Idempotency-Key is 1 to 255 printable ASCII characters.",
      "A UUID makes a good one.",
    );
  const id = sha256(`${ctx.actor.id} ${call.key}`);
  return ctx.runtime.supervisor.turns.take(id, () => attempt(ctx, id, call));
}

export async function pruneIdempotentCalls({ db }: Runtime): Promise<void> {
  await db.delete(idempotentCalls).where(lt(idempotentCalls.createdAt, new Date(Date.now() - KEEP_MS)));
}
