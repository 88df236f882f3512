import { and, desc, eq, gt, inArray, isNull, ne, type SQL, sql } from "drizzle-orm";
import { selectBuiltOnce, statementBuiltOnce } from "@/db/built-once";
import { isAnyOf } from "@/db/bulk";
import type { Reader, Transaction } from "@/db/database";
import { queuedWrite } from "@/db/queued-writes";
import { type AgentRow, events, type MessageRow, messages } from "@/db/schema";
import { OPEN_MESSAGE_STATUSES } from "@/db/types";
import { batched } from "@/lib/util/batched";
import { groupBy } from "@/lib/util/collections";
import { newId, sha256 } from "@/lib/util/ids";
import { appendEvent, type Origin } from "./log/append";

export const isOpen = inArray(messages.status, OPEN_MESSAGE_STATUSES);

interface NewMessage {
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

export function messagesOfOperation(db: Reader, operationId: string): Promise<MessageRow[]> {
  return db.select().from(messages).where(eq(messages.operationId, operationId)).orderBy(messages.seq);
}

function withdrawal(
  detail: string,
  isUnsent: (ids: SQL) => SQL | undefined,
): (tx: Transaction, id: string) => Promise<void> {
  const statement = statementBuiltOnce<string[]>(
    (ids) => sql`update ${messages} set status = 'withdrawn', detail = ${detail} where ${isUnsent(ids)}`,
  );
  return queuedWrite<string>({ table: messages, statementsFor: (ids) => [statement(ids)] });
}

/** Withdraws an operation's queued messages. One that is being typed is left to finish, so that no draft remains. */
export const withdrawOperationMessages = withdrawal("Its operation ended first.", (operationIds) =>
  and(isAnyOf(messages.operationId, operationIds), eq(messages.status, "queued")),
);

export const withdrawMessages = withdrawal("The agent was killed first.", (agentIds) =>
  and(isAnyOf(messages.agentId, agentIds), isOpen),
);

/** An ended agent's terminal is no longer read, so its submitted messages would otherwise never be confirmed. */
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

/** An exit this soon after a message or key press is attributed to its sender. */
const ATTRIBUTION_MS = 20_000;

interface Input extends Origin {
  kind: "message" | "key press";
  at: Date;
}

/** The last message or key that somebody sent to this run a moment ago. Curfew's own messages do not count. */
export async function inputJustSent(db: Reader, agent: AgentRow): Promise<Input | undefined> {
  const since = new Date(Math.max(Date.now() - ATTRIBUTION_MS, agent.runStartedAt.getTime()));
  const sent = await db
    .select({ actor: messages.actor, channel: messages.channel, at: messages.movedAt })
    .from(messages)
    .where(
      and(
        eq(messages.agentId, agent.id),
        isNull(messages.purpose),
        gt(messages.movedAt, since),
        gt(messages.enters, 0),
        inArray(messages.status, ["submitted", "delivered", "unconfirmed"]),
      ),
    );
  const pressed = await db
    .select({ actor: events.actor, channel: events.channel, at: events.at })
    .from(events)
    .where(
      and(
        eq(events.agentId, agent.id),
        inArray(events.type, ["key.pressed", "question.answered"]),
        gt(events.at, since),
      ),
    )
    .orderBy(desc(events.seq))
    .limit(1);
  const inputs = [
    ...sent.map((input): Input => ({ ...input, kind: "message" })),
    ...pressed.map((input): Input => ({ ...input, kind: "key press" })),
  ];
  return inputs.toSorted((a, b) => Number(b.at) - Number(a.at))[0];
}

const selectUndelivered = selectBuiltOnce((db, agentIds: SQL) =>
  db
    .select()
    .from(messages)
    .where(and(isAnyOf(messages.agentId, agentIds), ne(messages.status, "delivered")))
    .orderBy(messages.seq),
);

export const undeliveredOf = batched(async (db: Reader, agentIds: string[]): Promise<MessageRow[][]> => {
  const byAgent = groupBy(await selectUndelivered(db, agentIds), ({ agentId }) => agentId);
  return agentIds.map((id) => byAgent.get(id) ?? []);
});

/** When its latest message took its last step. Infinity while one is on its way, and 0 if it has had none. */
export async function lastMessageMovedAt(db: Reader, agentId: string): Promise<number> {
  const [last] = await db
    .select({ isOpen: sql<boolean>`${isOpen}`, at: messages.movedAt })
    .from(messages)
    .where(eq(messages.agentId, agentId))
    .orderBy(desc(isOpen), desc(messages.seq))
    .limit(1);
  return last?.isOpen ? Number.POSITIVE_INFINITY : (last?.at.getTime() ?? 0);
}
