import fs from "node:fs";
import {
  and,
  type Column,
  eq,
  gte,
  inArray,
  isNotNull,
  isNull,
  lt,
  ne,
  notInArray,
  or,
  type SQL,
  type SQLWrapper,
  sql,
} from "drizzle-orm";
import { z } from "zod";
import type { Reader, Transaction } from "@/db/database";
import { agents, messages, texts, textUses } from "@/db/schema";
import { OPEN_MESSAGE_STATUSES } from "@/db/types";
import { briefingFrom, handoffFolder } from "@/lib/lifecycle/runs/handoff";
import { authorize } from "@/lib/model/authorize";
import { describePurged } from "@/lib/model/purge-wording";
import type { Purged } from "@/lib/model/shapes/log";
import type { Context } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import { purgeAnswers } from "@/lib/store/idempotent-answers";
import { appendEvent } from "@/lib/store/log/append";
import { requireKnownAgent } from "@/lib/store/targets";
import { parseInput, plainText, reasonText, timeInput } from "@/lib/util/parse";
import { hasTasks, PURGED, purgeTasks } from "./purge-tasks";

export const purgeSchema = z
  .strictObject({
    /** An id, or an exact name, which matches every agent that has had it. */
    agent: plainText(300).min(1, "must not be empty").optional(),
    before: timeInput("start").optional(),
    reason: reasonText,
    dryRun: z.boolean().default(false),
  })
  .refine(({ agent, before }) => agent || before, "Name an agent, or a time before which to purge");

function scopeOf(
  db: Reader,
  agent: string | undefined,
  before: Date | undefined,
): Record<"text" | "message" | "owner" | "settled", SQL | undefined> {
  const named =
    agent &&
    db
      .select({ id: agents.id })
      .from(agents)
      .where(or(eq(agents.id, agent), eq(agents.name, agent)));
  // A purge by age alone spares the handoff of an agent that could still be woken.
  const registry = db.select({ id: agents.id }).from(agents).where(isNull(agents.endedAt));
  const isOwner = (column: Column): SQL => (named ? inArray(column, named) : notInArray(column, registry));
  const hashesWhere = (where: SQL | undefined): SQLWrapper =>
    db.select({ hash: textUses.hash }).from(textUses).where(where);
  const isOld = and(isOwner(textUses.agentId), before && lt(textUses.at, before));
  // A named agent's text is deleted even if another agent has the same text: it holds the same secrets.
  const isStillWanted =
    before && !agent ? or(gte(textUses.at, before), inArray(textUses.agentId, registry)) : undefined;
  const text = and(
    inArray(texts.hash, hashesWhere(isOld)),
    isStillWanted && notInArray(texts.hash, hashesWhere(isStillWanted)),
  );
  // A task has no timestamp, so the time its agent ended is used.
  const settled = and(isOwner(agents.id), before && lt(agents.endedAt, before));
  const ended = db
    .select({ id: agents.id })
    .from(agents)
    .where(and(settled, isNotNull(agents.endedAt)));
  // A handoff is also quoted in the briefing of whichever agent took over.
  const briefings = db
    .select({ text: sql`${briefingFrom("")}::text || ${texts.text}` })
    .from(texts)
    .where(text);
  return {
    text,
    message: and(
      or(
        and(isOwner(messages.agentId), before && lt(messages.createdAt, before)),
        inArray(messages.text, briefings),
      ),
      or(notInArray(messages.status, OPEN_MESSAGE_STATUSES), inArray(messages.agentId, ended)),
      ne(messages.text, PURGED),
    ),
    owner: isOwner(agents.id),
    settled,
  };
}

async function purgeMessages(tx: Transaction, scope: SQL | undefined): Promise<void> {
  await tx
    .update(messages)
    .set({ status: "withdrawn", detail: "It was purged first." })
    .where(and(scope, inArray(messages.status, OPEN_MESSAGE_STATUSES)));
  await tx.update(messages).set({ text: PURGED }).where(scope);
}

/** Deletes saved screens, handoffs, messages and tasks. The log holds none of them, so it stays whole. */
export async function purgeTexts(ctx: Context, input: unknown): Promise<{ purged: Purged }> {
  authorize(ctx, "purge screens and handoffs");
  const { agent: target, before, reason, dryRun } = parseInput(purgeSchema, input);
  const agent = target && (await requireKnownAgent(ctx.runtime.db, target));
  const { meters } = ctx.runtime;
  const purge = async (tx: Transaction): Promise<{ purged: Purged }> => {
    const scope = scopeOf(tx, agent, before);
    const purged = {
      texts: await tx.$count(texts, scope.text),
      messages: await tx.$count(messages, scope.message),
      tasks: await tx.$count(agents, and(scope.settled, hasTasks)),
    };
    if (dryRun) return { purged };
    const idsOf = async (where: SQL | undefined): Promise<string[]> =>
      (await tx.select({ id: agents.id }).from(agents).where(where)).map(({ id }) => id);
    const recipients = tx.select({ id: messages.agentId }).from(messages).where(scope.message);
    await purgeAnswers(tx, await idsOf(or(scope.owner, inArray(agents.id, recipients))));
    // Briefings are found by their handoffs, so they go first.
    await purgeMessages(tx, scope.message);
    await tx.delete(texts).where(scope.text);
    await purgeTasks(tx, scope.settled);
    for (const id of await idsOf(scope.settled)) meters.find(id)?.forgetTask();
    // A handoff that was written and never collected.
    for (const id of await idsOf(and(scope.settled, isNotNull(agents.endedAt))))
      fs.rmSync(handoffFolder(ctx.runtime.home, id), { recursive: true, force: true });
    const [only, ...namesakes] = agent ? await tx.select().from(agents).where(scope.owner) : [];
    await appendEvent(tx, ctx, {
      type: "texts.purged",
      agent: namesakes.length === 0 ? only : undefined,
      reason,
      summary: `Purged ${describePurged(purged)}${only ? ` of ${only.name}` : ""}${before ? ` from before ${before.toISOString()}` : ""}.`,
      data: purged,
    });
    return { purged };
  };
  return meters.exclusively(async () => {
    // So that a task which was read a moment ago is purged too.
    await meters.save();
    return writeFor(ctx, purge);
  });
}
