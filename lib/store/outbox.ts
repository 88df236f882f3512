import type { Transaction } from "@/db/database";
import { deliveries, webhooks } from "@/db/schema";
import type { JsonValue } from "@/db/types";
import type { Notice } from "@/lib/model/notice";
import { newId } from "@/lib/util/ids";

/** Puts each notice in the outbox of every webhook that wants it. No network call happens here. */
export async function enqueue(tx: Transaction, notices: Notice[]): Promise<void> {
  const all = notices.length > 0 ? await tx.select().from(webhooks) : [];
  for (const notice of notices)
    await enqueueFor(
      tx,
      all.filter(({ topics }) => topics.includes(notice.topic)),
      notice,
    );
}

export async function enqueueFor(tx: Transaction, wanting: { id: string }[], notice: Notice): Promise<void> {
  if (wanting.length === 0) return;
  const now = new Date();
  await tx.insert(deliveries).values(
    wanting.map(({ id }) => ({
      id: newId("note"),
      webhookId: id,
      notice: notice as unknown as JsonValue,
      status: "pending" as const,
      createdAt: now,
      dueAt: now,
    })),
  );
}
