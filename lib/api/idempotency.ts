import { symmetricDecrypt, symmetricEncrypt } from "better-auth/crypto";
import { eq } from "drizzle-orm";
import { idempotentCalls } from "@/db/schema";
import type { Context } from "@/lib/runtime/runtime";
import { loadSecret } from "@/lib/runtime/sessions/better-auth";
import { write } from "@/lib/runtime/write";
import { PURGED_ANSWER, SEPARATOR } from "@/lib/store/idempotent-answers";
import { unique } from "@/lib/util/collections";
import { CurfewError } from "@/lib/util/errors";
import { sha256 } from "@/lib/util/ids";
import { errorResponse } from "./respond";

interface Attempt {
  key: string;
  /** The method, address and body. */
  asked: string;
  run(): Promise<Response>;
}

const AGENT_ID = /ag_[0-9a-f]{16}/g;
async function seal(body: string, key: string): Promise<string> {
  return (
    unique(body.match(AGENT_ID) ?? []).join() + SEPARATOR + (await symmetricEncrypt({ key, data: body }))
  );
}

async function replay(
  earlier: typeof idempotentCalls.$inferSelect | undefined,
  fingerprint: string,
  cipherKey: string,
): Promise<Response> {
  if (earlier?.fingerprint !== fingerprint)
    throw new CurfewError(
      "INVALID_ARGUMENT",
      "That Idempotency-Key was used for a different request.",
      "Use a new key for each new request.",
    );
  const { status, answer } = earlier;
  if (!status || !answer)
    throw new CurfewError(
      "CONFLICT",
      "The first request with that Idempotency-Key was cut off, and may have acted.",
      "Look in the log, and use a new key if it did not.",
    );
  if (answer === PURGED_ANSWER)
    throw new CurfewError(
      "CONFLICT",
      `The first request with that Idempotency-Key was answered ${status}, and that answer has been purged.`,
      "Nothing was done again. The log has what it did.",
    );
  const body = await symmetricDecrypt({ key: cipherKey, data: answer.slice(answer.indexOf(SEPARATOR) + 1) });
  return new Response(body, {
    status,
    headers: { "Content-Type": "application/json", "Idempotent-Replayed": "true" },
  });
}

async function attempt(
  { runtime, actor }: Context,
  id: string,
  { key, asked, run }: Attempt,
): Promise<Response> {
  const [isOwn, fingerprint] = [eq(idempotentCalls.id, id), sha256(key + asked)];
  const cipherKey = sha256(loadSecret(runtime.home) + actor.id + key);
  const find = async (): Promise<typeof idempotentCalls.$inferSelect | undefined> =>
    (await runtime.db.select().from(idempotentCalls).where(isOwn))[0];
  // A replay writes nothing, so it works on a full disk.
  const earlier = await find();
  if (earlier) return replay(earlier, fingerprint, cipherKey);
  // Stored before the call acts, so that not even a crash lets a retry act again.
  const claimed = await write(runtime, (tx) =>
    tx.insert(idempotentCalls).values({ id, fingerprint }).onConflictDoNothing().returning(),
  );
  if (claimed.length === 0) return replay(await find(), fingerprint, cipherKey);

  const response = await run().catch((error) => errorResponse(runtime, error));
  const { status } = response;
  // A refusal changed nothing, so its key is free again.
  const answer = status >= 400 && status < 500 ? null : await seal(await response.clone().text(), cipherKey);
  await write(runtime, async (tx) => {
    if (answer) await tx.update(idempotentCalls).set({ status, answer }).where(isOwn);
    else await tx.delete(idempotentCalls).where(isOwn);
    // The call has acted, so its caller must get the response even if storing it fails.
  }).catch((err) => runtime.logger.error({ err }, "the answer for an Idempotency-Key could not be stored"));
  return response;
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
  return ctx.runtime.supervisor.mutex.runExclusive(id, () => attempt(ctx, id, call));
}
