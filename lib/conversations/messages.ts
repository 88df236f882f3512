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
