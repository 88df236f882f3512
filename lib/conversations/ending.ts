// Whoever needs approval to kill an agent may not end it through its terminal.
import { and, desc, eq, gt, inArray, isNull } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { type AgentRow, events, messages } from "@/db/schema";
import { termsFor } from "@/lib/approvals/terms";
import { CurfewError } from "@/lib/errors";
import type { Origin } from "@/lib/log/append";
import { DEFAULT_OPTIONS } from "@/lib/operations/request-input";
import type { Context, Runtime } from "@/lib/runtime/runtime";

/** An exit this soon after a message or key is put down to whoever sent it. */
const FOLLOWS_MS = 20_000;

export interface Input extends Origin {
  kind: "message" | "key press";
  at: Date;
}

export async function mayKillUnasked(ctx: Context, agent: AgentRow): Promise<boolean> {
  return (await termsFor(ctx.runtime.db, ctx, "kill", [agent], DEFAULT_OPTIONS)).grant !== null;
}

export function wouldEnd(agent: AgentRow, what: string): CurfewError {
  return new CurfewError(
    "PERMISSION_DENIED",
    `${what} could end ${agent.name}, and you need approval for that.`,
    "Ask for a kill instead.",
  );
}

/** Runs a task once the keys that are being pressed in this agent's terminal are on record, and before any more. */
export function betweenKeys<Result>(
  runtime: Runtime,
  agent: AgentRow,
  task: () => Promise<Result>,
): Promise<Result> {
  return runtime.supervisor.turns.take(`keys ${agent.id}`, task);
}

/** What somebody sent to this run a moment ago, if anything. Curfew's own requests do not count. */
export async function inputJustSent(db: Reader, agent: AgentRow): Promise<Input | undefined> {
  const since = new Date(Math.max(Date.now() - FOLLOWS_MS, agent.runStartedAt.getTime()));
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
    .where(and(eq(events.agentId, agent.id), eq(events.type, "key.pressed"), gt(events.at, since)))
    .orderBy(desc(events.seq))
    .limit(1);
  const inputs = [
    ...sent.map((input): Input => ({ ...input, kind: "message" })),
    ...pressed.map((input): Input => ({ ...input, kind: "key press" })),
  ];
  return inputs.toSorted((a, b) => Number(b.at) - Number(a.at))[0];
}
