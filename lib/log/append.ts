import { desc } from "drizzle-orm";
import type { Transaction } from "@/db/database";
import { type AgentRow, type EventRow, events } from "@/db/schema";
import type { Actor, Channel, Outcome, Verb } from "@/db/types";
import { FIRST_LINK, hashEvent } from "./chain";

export type EventType =
  | `agent.${"spawned" | "adopted" | "started" | "exited" | "terminated" | "hibernated" | "paused" | "unpaused" | "woken" | "thawed" | "interrupted"}`
  | `operation.${"requested" | "approved" | "refused" | "blocked" | "continued" | "escalated" | "succeeded" | "failed" | "superseded" | "cancelled"}`
  | `step.${"succeeded" | "skipped" | "failed"}`
  | "gate.set"
  | "launch.failed"
  | `message.${"queued" | "delivered" | "unconfirmed"}`
  | `rescue.${"branched" | "restarted"}`
  | "key.pressed"
  | "session.started"
  | "user.added";

export interface Origin {
  actor: Actor;
  channel: Channel;
}

export interface NewEvent {
  type: EventType;
  summary: string;
  agent?: Pick<AgentRow, "id" | "name" | "workspace" | "demo">;
  operationId?: string | null;
  verb?: Verb;
  outcome?: Outcome;
  reason?: string | null;
  data?: object;
}

/** It takes only a transaction, so a change and its event are stored together or not at all. */
export async function appendEvent(
  tx: Transaction,
  { actor, channel }: Origin,
  event: NewEvent,
): Promise<void> {
  const [last] = await tx
    .select({ seq: events.seq, hash: events.hash })
    .from(events)
    .orderBy(desc(events.seq))
    .limit(1);
  const row: Omit<EventRow, "hash"> = {
    seq: (last?.seq ?? 0) + 1,
    at: new Date(),
    type: event.type,
    actor,
    channel,
    agentId: event.agent?.id ?? null,
    agentName: event.agent?.name ?? null,
    workspace: event.agent?.workspace ?? null,
    demo: event.agent?.demo ?? false,
    operationId: event.operationId ?? null,
    verb: event.verb ?? null,
    outcome: event.outcome ?? null,
    reason: event.reason ?? null,
    summary: event.summary,
    data: (event.data ?? {}) as EventRow["data"],
  };
  await tx.insert(events).values({ ...row, hash: hashEvent(last?.hash ?? FIRST_LINK, row) });
}
