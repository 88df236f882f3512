import { randomBytes } from "node:crypto";
import { and, desc, eq, isNotNull } from "drizzle-orm";
import { z } from "zod";
import type { Database, Reader } from "@/db/database";
import { deliveries, type WebhookRow, webhooks } from "@/db/schema";
import { NOTICE_TOPICS, WEBHOOK_FORMATS } from "@/db/types";
import { authorize } from "@/lib/model/authorize";
import type { Notice } from "@/lib/model/notice";
import type { WebhookView } from "@/lib/model/shapes/settings";
import type { Context } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import { appendEvent } from "@/lib/store/log/append";
import { enqueueFor } from "@/lib/store/outbox";
import { unique } from "@/lib/util/collections";
import { CurfewError } from "@/lib/util/errors";
import { newId } from "@/lib/util/ids";
import { parseInput, plainText } from "@/lib/util/parse";
import { isTopicAddress } from "./ntfy";

export const webhookSchema = z.strictObject({
  url: z
    .url({
      protocol: /^https?$/,
      error: "must be a web address, such as https://hooks.example.com/curfew",
      abort: true,
    })
    .max(2000)
    .refine(
      (url) => !new URL(url).username && !new URL(url).password,
      "must not hold a user name or password",
    )
    .transform((url) => new URL(url).href),
  format: z.enum(WEBHOOK_FORMATS).default("json"),
  topics: z
    .array(z.enum(NOTICE_TOPICS))
    .min(1, "choose at least one")
    .default([...NOTICE_TOPICS])
    .transform(unique),
});

async function viewWebhook(
  db: Pick<Database, "select" | "$count">,
  { id, url, format, topics }: WebhookRow,
): Promise<WebhookView> {
  const isOwn = eq(deliveries.webhookId, id);
  const [last] = await db
    .select()
    .from(deliveries)
    .where(and(isOwn, isNotNull(deliveries.attemptedAt)))
    .orderBy(desc(deliveries.attemptedAt))
    .limit(1);
  return {
    id,
    host: new URL(url).host,
    format,
    topics,
    pending: await db.$count(deliveries, and(isOwn, eq(deliveries.status, "pending"))),
    lastAttempt: last?.attemptedAt ? { at: last.attemptedAt.toISOString(), failure: last.failure } : null,
  };
}

async function getWebhook(db: Reader, id: string): Promise<WebhookRow> {
  const [webhook] = await db
    .select()
    .from(webhooks)
    .where(eq(webhooks.id, parseInput(plainText(100), id)));
  if (webhook) return webhook;
  throw new CurfewError("NOT_FOUND", `There is no webhook "${id}".`, "Settings lists them.");
}

export async function listWebhooks(ctx: Context): Promise<{ webhooks: WebhookView[]; next: null }> {
  authorize(ctx, "change the settings");
  const { db } = ctx.runtime;
  const rows = await db.select().from(webhooks).orderBy(webhooks.createdAt);
  return { webhooks: await Promise.all(rows.map((row) => viewWebhook(db, row))), next: null };
}

/** The signing secret is in this answer only. */
export function addWebhook(ctx: Context, input: unknown): Promise<{ webhook: WebhookView; secret: string }> {
  authorize(ctx, "change the settings");
  const row = {
    ...parseInput(webhookSchema, input),
    id: newId("hook"),
    secret: `whsec_${randomBytes(32).toString("base64")}`,
    createdAt: new Date(),
  };
  if (row.format === "ntfy" && !isTopicAddress(row.url))
    throw new CurfewError(
      "INVALID_ARGUMENT",
      "That address does not end in an ntfy topic.",
      "Add the topic, as in https://ntfy.sh/my-topic. It has up to 64 letters, digits, - and _.",
    );
  return writeFor(ctx, async (tx) => {
    await tx.insert(webhooks).values(row);
    const webhook = await viewWebhook(tx, row);
    await appendEvent(tx, ctx, {
      type: "webhook.added",
      summary: `Added a webhook to ${webhook.host}, for ${row.topics.join(", ")}.`,
      data: { webhookId: row.id, format: row.format },
    });
    return { webhook, secret: row.secret };
  });
}

export function removeWebhook(ctx: Context, id: string): Promise<{ webhook: WebhookView }> {
  authorize(ctx, "change the settings");
  return writeFor(ctx, async (tx) => {
    const webhook = await viewWebhook(tx, await getWebhook(tx, id));
    await tx.delete(webhooks).where(eq(webhooks.id, id));
    await appendEvent(tx, ctx, {
      type: "webhook.removed",
      summary: `Removed the webhook to ${webhook.host}.`,
      data: { webhookId: id },
    });
    return { webhook };
  });
}

/** Queues a notice that says only that the webhook works. Like any other, it is sent from the outbox. */
export function testWebhook(ctx: Context, id: string): Promise<{ webhook: WebhookView }> {
  authorize(ctx, "change the settings");
  const notice: Notice = {
    ...{
      topic: "requests",
      type: "webhook.tested",
      title: "A test from Curfew",
      text: `${ctx.actor.name} sent this to see that the webhook works.`,
    },
    ...{ path: "/settings/notifications", at: new Date().toISOString(), actor: ctx.actor, demo: false },
    ...{
      seq: null,
      reason: null,
      workspace: null,
      agentId: null,
      agentName: null,
      operationId: null,
      requestId: null,
    },
  };
  return writeFor(ctx, async (tx) => {
    const webhook = await getWebhook(tx, id);
    await enqueueFor(tx, [webhook], notice);
    return { webhook: await viewWebhook(tx, webhook) };
  });
}
