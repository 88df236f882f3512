import { Webhook } from "standardwebhooks";
import type { WebhookRow } from "@/db/schema";
import type { Notice } from "@/lib/model/notice";
import { messageOf } from "@/lib/util/errors";
import { startTimeLimit } from "@/lib/util/wait";
import { asNtfyMessage } from "./ntfy";
import { asSlackMessage } from "./slack";

export interface Failure {
  cause: string;
  /** From the receiver's Retry-After header. */
  retryAfterMs: number;
}

const TIMEOUT_MS = 10_000;

function messageFor(
  { format }: WebhookRow,
  notice: Notice,
  publicUrl: string,
): { body: string; headers: Record<string, string> } {
  const { type, at: timestamp, path, ...data } = notice;
  const url = publicUrl + path;
  if (format === "ntfy") return asNtfyMessage(notice, url);
  const json = format === "slack" ? asSlackMessage(notice, url) : { type, timestamp, data: { ...data, url } };
  return { body: JSON.stringify(json), headers: { "content-type": "application/json" } };
}

/** One attempt, signed as the Standard Webhooks specification says. `id` stays the same across retries. */
export async function send(
  webhook: WebhookRow,
  id: string,
  notice: Notice,
  publicUrl: string,
  abort?: AbortSignal,
): Promise<Failure | null> {
  const { body, headers } = messageFor(webhook, notice, publicUrl);
  const now = new Date();
  const attempt = new AbortController();
  const giveUp = (): void => attempt.abort(new Error(`It did not answer within ${TIMEOUT_MS / 1000} s`));
  const cancelLimit = startTimeLimit(TIMEOUT_MS, giveUp);
  abort?.addEventListener("abort", giveUp);
  try {
    const response = await fetch(webhook.url, {
      method: "POST",
      body,
      redirect: "manual",
      signal: attempt.signal,
      headers: {
        ...headers,
        "user-agent": "curfew",
        "webhook-id": id,
        "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
        "webhook-signature": new Webhook(webhook.secret).sign(id, now, body),
      },
    });
    await response.body?.cancel();
    return response.ok
      ? null
      : {
          cause: `It answered ${response.status}.`,
          retryAfterMs: 1000 * Number(response.headers.get("retry-after")) || 0,
        };
  } catch (error) {
    return {
      cause: `${messageOf((error as Error).cause ?? error) || "It could not be reached"}.`,
      retryAfterMs: 0,
    };
  } finally {
    cancelLimit();
    abort?.removeEventListener("abort", giveUp);
  }
}
