import { and, eq, lt, lte, ne, type SQL } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { type DeliveryRow, deliveries, webhooks } from "@/db/schema";
import type { Notice } from "@/lib/model/notice";
import { deleteExpired } from "@/lib/runtime/delete-expired";
import { type Runtime, SUPERVISOR } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { appendEvent } from "@/lib/store/log/append";
import { type Failure, send } from "@/lib/use-cases/settings/send";

/** The waits between attempts. They add up to nearly two hours, after which a notice is stale. */
const RETRY_SECONDS = [1, 3, 10, 30, 120, 600, 1800, 3600];
const KEEP_MS = 7 * 86_400_000;

function isDue(now: Date): SQL | undefined {
  return and(eq(deliveries.status, "pending"), lte(deliveries.dueAt, now));
}

export async function webhooksWithDueDeliveries(db: Reader, now: Date): Promise<string[]> {
  return (await db.selectDistinct({ id: deliveries.webhookId }).from(deliveries).where(isDue(now))).map(
    ({ id }) => id,
  );
}

function afterAttempt({ attempts }: DeliveryRow, failure: Failure | null, now: Date): Partial<DeliveryRow> {
  const attempted = { attempts: attempts + 1, attemptedAt: now, failure: failure?.cause ?? null };
  const seconds = RETRY_SECONDS[attempts];
  if (!failure || !seconds) return { ...attempted, status: failure ? "abandoned" : "delivered" };
  const waitMs = Math.max(1000 * seconds, Math.min(failure.retryAfterMs, 3_600_000));
  return { ...attempted, dueAt: new Date(now.getTime() + waitMs) };
}

/** Sends what is due to one webhook, oldest first. Each has its own runner, so a dead one delays nothing else. */
export async function emptyOutbox(runtime: Runtime, webhookId: string, abort: AbortSignal): Promise<void> {
  while (!abort.aborted) {
    const [next] = await runtime.db
      .select({ delivery: deliveries, webhook: webhooks })
      .from(deliveries)
      .innerJoin(webhooks, eq(webhooks.id, deliveries.webhookId))
      .where(and(eq(webhooks.id, webhookId), isDue(runtime.clock.now())))
      .orderBy(deliveries.seq)
      .limit(1);
    if (!next) return;
    const { delivery, webhook } = next;
    const notice = delivery.notice as unknown as Notice;
    const changes = afterAttempt(
      delivery,
      await send(webhook, delivery.id, notice, runtime.publicUrl, abort),
      runtime.clock.now(),
    );
    abort.throwIfAborted();
    await write(runtime, async (tx) => {
      await tx.update(deliveries).set(changes).where(eq(deliveries.id, delivery.id));
      if (changes.status !== "abandoned") return;
      const summary = `Gave up telling ${new URL(webhook.url).host} of event ${notice.seq}. ${changes.failure}`;
      await appendEvent(tx, SUPERVISOR, { type: "notification.failed", summary, data: { webhookId } });
    });
  }
}

export async function pruneDeliveries(runtime: Runtime): Promise<void> {
  const isOld = lt(deliveries.createdAt, new Date(Date.now() - KEEP_MS));
  await deleteExpired(runtime, deliveries, and(ne(deliveries.status, "pending"), isOld));
}
