import { and, eq, inArray } from "drizzle-orm";
import { isAnyOf } from "@/db/bulk";
import type { Reader, Transaction } from "@/db/database";
import { type AgentRow, type MessageRow, messages } from "@/db/schema";
import { OPEN_MESSAGE_STATUSES } from "@/db/types";
import { appendEvent, type Origin } from "@/lib/log/append";
import { batchedWrite } from "@/lib/util/batched";
import { newId, sha256 } from "@/lib/util/ids";

export const isOpen = inArray(messages.status, OPEN_MESSAGE_STATUSES);

export interface NewMessage {
  text: string;
  operationId?: string;
  purpose?: string;
}

export async function queueMessage(
  tx: Transaction,
  origin: Origin,
  agent: AgentRow,
  message: NewMessage,
): Promise<string> {
  const { actor, channel } = origin;
  const now = new Date();
  const id = newId("msg");
  await tx.insert(messages).values({
    ...message,
    id,
    agentId: agent.id,
    actor,
    channel,
    status: "queued",
    createdAt: now,
    movedAt: now,
  });
  if (message.purpose) return id;
  const data = { messageId: id, textHash: sha256(message.text) };
  await appendEvent(tx, origin, {
    type: "message.queued",
    agent,
    summary: `${actor.name} sent it a message.`,
    data,
  });
  return id;
}

export function requestsOf(db: Reader, operationId: string): Promise<MessageRow[]> {
  return db.select().from(messages).where(eq(messages.operationId, operationId)).orderBy(messages.seq);
}

/** What an operation still had to say. One that is already being typed is finished, so that no draft is left. */
export const withdrawRequests = batchedWrite(async (tx: Transaction, operationIds: string[]) => {
  const unsent = and(isAnyOf(messages.operationId, operationIds), eq(messages.status, "queued"));
  await tx.update(messages).set({ status: "withdrawn", detail: "Its operation ended first." }).where(unsent);
});

export const withdrawMessages = batchedWrite(async (tx: Transaction, agentIds: string[]) => {
  const unsent = and(isAnyOf(messages.agentId, agentIds), isOpen);
  await tx.update(messages).set({ status: "withdrawn", detail: "The agent was killed first." }).where(unsent);
});

/** Nothing looks at the terminal of an agent that has ended, so these would wait to be confirmed for ever. */
export async function closeSubmitted(tx: Transaction, agent: AgentRow): Promise<void> {
  const detail = "The agent ended just as it was sent.";
  const isSubmitted = and(eq(messages.agentId, agent.id), eq(messages.status, "submitted"));
  const closed = await tx
    .update(messages)
    .set({ status: "unconfirmed", detail })
    .where(isSubmitted)
    .returning();
  for (const message of closed) await logEnd(tx, agent, message, "unconfirmed", detail);
}

export async function logEnd(
  tx: Transaction,
  agent: AgentRow,
  message: MessageRow,
  status: "delivered" | "unconfirmed",
  detail: string | null,
): Promise<void> {
  await appendEvent(tx, message, {
    type: `message.${status}`,
    agent,
    operationId: message.operationId,
    summary: `${message.purpose ? `Curfew's ${message.purpose} request` : "The message"}: ${detail}`,
    data: { messageId: message.id, textHash: sha256(message.text) },
  });
}
