import { desc } from "drizzle-orm";
import { insertionInto } from "@/db/bulk";
import type { Transaction } from "@/db/database";
import { notesOf, queuedWrite } from "@/db/queued-writes";
import { type AgentRow, type EventRow, events } from "@/db/schema";
import type { Actor, Channel, Outcome, Verb } from "@/db/types";
import { noticeOf } from "@/lib/model/notice";
import { unique } from "@/lib/util/collections";
import { toStorable } from "@/lib/util/storable";
import { enqueue } from "../outbox";
import { FIRST_LINK, hashEvent } from "./chain";

export type EventType =
  | `agent.${"spawned" | "adopted" | "started" | "exited" | "terminated" | "hibernated" | "paused" | "unpaused" | "woken" | "thawed" | "abandoned" | "interrupted" | "renamed" | "kept" | "dismissed"}`
  | `operation.${"requested" | "repeated" | "approved" | "scheduled" | "started" | "refused" | "blocked" | "continued" | "escalated" | "succeeded" | "failed" | "superseded" | "cancelled" | "rejected" | "expired"}`
  | `request.${"opened" | "repeated" | "reviewed" | "reminded" | "approved" | "overridden" | "rejected" | "expired" | "cancelled"}`
  | `step.${"succeeded" | "skipped" | "failed"}`
  | "gate.set"
  | `budget.${"changed" | "warned" | "reached"}`
  | "alert.raised"
  | "turn.interrupted"
  | `question.${"answered" | "declined" | "unanswered"}`
  | `schedule.${"added" | "changed" | "removed" | "warned" | "skipped" | "unskipped" | "put-off" | "missed" | "stopped" | "woke"}`
  | "offline.recorded"
  | "launch.failed"
  | `message.${"queued" | "delivered" | "unconfirmed" | "withdrawn"}`
  | `rescue.${"taken" | "failed" | "branched" | "restarted" | "restored" | "pruned"}`
  | "prune.requested"
  | "key.pressed"
  | "attention.requested"
  | "call.refused"
  | "attempts.merged"
  | `session.${"started" | "refused" | "ended"}`
  | `user.${"added" | "invited" | "changed" | "removed"}`
  | "invitation.accepted"
  | "password.changed"
  | `token.${"created" | "revoked"}`
  | `fleet.${"paused" | "unpaused" | "spared"}`
  | "adoption.changed"
  | "stop-all.requested"
  | "policy.changed"
  | `backup.${"started" | "restored"}`
  | `workspace.${"changed" | "removed"}`
  | `template.${"saved" | "removed"}`
  | `standing-approval.${"granted" | "revoked"}`
  | `webhook.${"added" | "removed"}`
  | "notification.failed"
  | "texts.purged";

/** For the data of an event about several agents, so that a search for any of them finds it. */
export function searchKeysFor(agents: Pick<AgentRow, "id" | "name" | "workspace">[]): {
  agents?: string[];
  workspaces?: string[];
} {
  if (agents.length < 2) return {};
  return {
    agents: agents.flatMap(({ id, name }) => [id, name]),
    workspaces: unique(agents.map(({ workspace }) => workspace)),
  };
}

export interface Origin {
  actor: Actor;
  channel: Channel;
}

export interface NewEvent {
  type: EventType;
  summary: string;
  agent?: Pick<AgentRow, "id" | "name" | "workspace" | "demo">;
  /** For an event that has no one agent. */
  workspace?: string | null;
  operationId?: string | null;
  verb?: Verb;
  outcome?: Outcome;
  reason?: string | null;
  data?: object;
}

type Head = Pick<EventRow, "seq" | "hash">;

const HEAD_NOTE = "the log's last event";

async function readHead(tx: Transaction): Promise<Head> {
  const [last] = await tx
    .select({ seq: events.seq, hash: events.hash })
    .from(events)
    .orderBy(desc(events.seq))
    .limit(1);
  return last ?? { seq: 0, hash: FIRST_LINK };
}

const insertion = insertionInto(events);

const chain = queuedWrite<Omit<EventRow, "seq" | "hash">>({
  table: events,
  async statementsFor(entries, tx) {
    let last = (notesOf(tx).get(HEAD_NOTE) as Head | undefined) ?? (await readHead(tx));
    const rows = entries.map((entry): EventRow => {
      const seq = last.seq + 1;
      last = { seq, hash: hashEvent(last.hash, { ...entry, seq }) };
      return { ...entry, ...last };
    });
    notesOf(tx).set(HEAD_NOTE, last);
    await enqueue(
      tx,
      rows.flatMap((row) => noticeOf({ ...row, at: row.at.toISOString() }) ?? []),
    );
    return [insertion(rows)];
  },
});

/** It takes only a transaction, so a change, its event and its notices are stored together or not at all. */
export function appendEvent(tx: Transaction, { actor, channel }: Origin, event: NewEvent): Promise<void> {
  return chain(tx, {
    at: new Date(),
    type: event.type,
    actor,
    channel,
    agentId: event.agent?.id ?? null,
    agentName: event.agent?.name ?? null,
    workspace: event.agent?.workspace ?? event.workspace ?? null,
    demo: event.agent?.demo ?? false,
    operationId: event.operationId ?? null,
    verb: event.verb ?? null,
    outcome: event.outcome ?? null,
    reason: event.reason ?? null,
    // A refusal may quote what it refused, and the database holds no NUL or half a surrogate pair.
    summary: toStorable(event.summary),
    data: (event.data ?? {}) as EventRow["data"],
  });
}
