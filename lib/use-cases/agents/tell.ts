import { and, desc, eq, inArray, lt, sql } from "drizzle-orm";
import { z } from "zod";
import type { Reader } from "@/db/database";
import { agents, messages } from "@/db/schema";
import { isEndingText } from "@/lib/backends/harnesses/ending-input";
import { mayKillWithoutApproval, wouldEnd } from "@/lib/lifecycle/requests/ending-input";
import { isConversational } from "@/lib/lifecycle/runs/can-be-asked";
import { driverOf } from "@/lib/lifecycle/runs/driver";
import { OBSTACLES, viewTerminal } from "@/lib/lifecycle/runs/terminal";
import { authorize } from "@/lib/model/authorize";
import { hasEnded, isLive } from "@/lib/model/phases";
import type { MessagePage, MessageView } from "@/lib/model/shapes/messages";
import { agentCall } from "@/lib/runtime/replicas/owner-call";
import type { Context } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import { getAgent, requireOwn } from "@/lib/store/agents";
import { appendEvent } from "@/lib/store/log/append";
import { queueMessage } from "@/lib/store/messages";
import { resolveTarget } from "@/lib/store/targets";
import { CurfewError } from "@/lib/util/errors";
import { cursor, messageText, pageSize, parseInput, plainText } from "@/lib/util/parse";
import { scopeFor, scopeSchema } from "./list";

export const tellSchema = scopeSchema.extend({
  target: plainText(300),
  text: messageText,
});

export const messageListSchema = z.object({
  ids: plainText(50_000)
    .transform((ids) => ids.split(","))
    .optional(),
  agentId: plainText(100).optional(),
  cursor,
  limit: pageSize(1000),
});

/** A terminal in line mode, as a generic program uses, cuts off a longer line. */
const MAX_LINE_BYTES = 4000;

export const requireAcceptsMessages = agentCall(
  "listener",
  async ({ runtime }, agent, text: string): Promise<void> => {
    const refuse = (problem: string, hint: string): CurfewError =>
      new CurfewError("FAILED_PRECONDITION", `${agent.name} cannot be told that. ${problem}`, hint);
    if (hasEnded(agent))
      throw refuse("It has ended.", "Wake it, or start a new agent with `curfew rescue --restart`.");
    if (driverOf(runtime, agent).messenger) return;
    // One that is not running may come back on a backend with a terminal.
    if (!driverOf(runtime, agent).terminal && (isLive(agent) || !isConversational(runtime, agent))) {
      throw refuse(
        "Curfew has no terminal of it to type into.",
        "Start agents that take input on the tmux backend.",
      );
    }
    if (!isConversational(runtime, agent) && Buffer.byteLength(text) > MAX_LINE_BYTES) {
      throw refuse(`A terminal cuts a line at ${MAX_LINE_BYTES} bytes.`, "Send a shorter message.");
    }
    const view = agent.phase === "running" ? await viewTerminal(runtime, agent).catch(() => null) : null;
    if (view?.state === "closed" && !driverOf(runtime, agent).isLocal)
      throw refuse("Its container has no terminal.", "Start it with a terminal and its input open.");
    if (view?.state === "shell") throw refuse(OBSTACLES.shell, "Attach to the pane to type there.");
  },
);

async function findMessages(
  db: Reader,
  ctx: Context,
  { ids, agentId, cursor, limit }: z.output<typeof messageListSchema>,
): Promise<MessagePage> {
  const rows = await db
    .select({ message: messages, agent: agents })
    .from(messages)
    .innerJoin(agents, eq(agents.id, messages.agentId))
    .where(
      and(
        ids && inArray(messages.id, ids),
        agentId ? eq(messages.agentId, agentId) : undefined,
        cursor ? lt(messages.seq, cursor) : undefined,
        ctx.actor.type === "agent" ? eq(sql`${messages.actor} ->> 'id'`, ctx.actor.id) : undefined,
      ),
    )
    .orderBy(desc(messages.seq))
    .limit(limit + 1);
  const views = rows
    .slice(0, limit)
    .map(
      ({ message: { id, agentId, actor, text, status, detail, purpose, createdAt }, agent }): MessageView => {
        const awaitsReturn = status === "queued" && (agent.gate !== null || !isLive(agent));
        const waiting =
          awaitsReturn && `It is ${agent.gate ? "paused" : agent.phase}, and gets this when it is back.`;
        return {
          id,
          agentId,
          agentName: agent.name,
          actor,
          text,
          purpose,
          status,
          awaitsReturn,
          detail: waiting || detail,
          createdAt: createdAt.toISOString(),
        };
      },
    );
  return { messages: views, next: rows.length > limit ? String(rows[limit - 1]?.message.seq) : null };
}

/** Queues a message for each agent of the target. It returns at once; the supervisor delivers. */
export async function tellAgents(ctx: Context, input: unknown): Promise<MessagePage> {
  authorize(ctx, "tell agents");
  const { runtime } = ctx;
  const { target, text, ...scope } = parseInput(tellSchema, input);
  const listeners = await resolveTarget(runtime.db, target, scopeFor(ctx, scope));
  for (const agent of listeners) {
    await requireOwn(runtime.db, ctx.actor, agent);
    if (isEndingText(runtime.harnesses.of(agent), text) && !(await mayKillWithoutApproval(ctx, agent)))
      throw wouldEnd(agent, "That message");
    await requireAcceptsMessages.for(ctx, agent, text);
  }
  const ids = await writeFor(ctx, async (tx) => {
    const queued: string[] = [];
    for (const agent of listeners) queued.push(await queueMessage(tx, ctx, agent, { text }));
    return queued;
  });
  runtime.supervisor.advanceSoon();
  return findMessages(runtime.db, ctx, { ids, limit: ids.length });
}

export function listMessages(ctx: Context, input: unknown): Promise<MessagePage> {
  authorize(ctx, "list agents");
  return findMessages(ctx.runtime.db, ctx, parseInput(messageListSchema, input));
}

/** Takes back a message that has not been typed yet. */
export async function withdrawMessage(ctx: Context, id: string): Promise<MessagePage> {
  authorize(ctx, "type into terminals");
  const isUnsent = and(eq(messages.id, parseInput(plainText(100), id)), eq(messages.status, "queued"));
  const changes = { status: "withdrawn", detail: `Withdrawn by ${ctx.actor.name}.` } as const;
  const isWithdrawn = await writeFor(ctx, async (tx) => {
    const [message] = await tx.update(messages).set(changes).where(isUnsent).returning();
    if (!message) return false;
    const agent = await getAgent(tx, message.agentId);
    await appendEvent(tx, ctx, {
      type: "message.withdrawn",
      agent,
      summary: "A message was taken back before it was typed.",
      data: { messageId: id },
    });
    return true;
  });
  if (!isWithdrawn)
    throw new CurfewError(
      "FAILED_PRECONDITION",
      "That message is not waiting.",
      "Only a queued message can be withdrawn.",
    );
  return listMessages(ctx, { ids: id });
}
