import {
  and,
  type Column,
  eq,
  gte,
  inArray,
  isNull,
  lt,
  ne,
  notInArray,
  or,
  type SQL,
  type SQLWrapper,
} from "drizzle-orm";
import { z } from "zod";
import type { Reader } from "@/db/database";
import { agents, messages, texts, textUses } from "@/db/schema";
import { OPEN_MESSAGE_STATUSES } from "@/db/types";
import { requireKnownAgent } from "@/lib/agents/targets";
import { authorize } from "@/lib/auth/authorize";
import { type Context, write } from "@/lib/runtime/runtime";
import { plural } from "@/lib/util/format";
import { parseInput, plainText, reasonText } from "@/lib/util/parse";
import { appendEvent } from "./append";
import { timeInput } from "./filter";

export interface Purged {
  /** Screens and handoffs. */
  texts: number;
  messages: number;
}

export const purgeSchema = z
  .strictObject({
    /** An id, or an exact name, which takes in every agent that has had it. */
    agent: plainText(300).min(1, "must not be empty").optional(),
    before: timeInput("start").optional(),
    reason: reasonText,
    dryRun: z.boolean().default(false),
  })
  .refine(({ agent, before }) => agent || before, "Name an agent, or a time before which to purge");

const PURGED = "(purged)";

function scopeOf(
  db: Reader,
  agent: string | undefined,
  before: Date | undefined,
): Record<"text" | "message", SQL | undefined> {
  const named =
    agent &&
    db
      .select({ id: agents.id })
      .from(agents)
      .where(or(eq(agents.id, agent), eq(agents.name, agent)));
  // By age alone, an agent that could still be woken keeps its handoff.
  const registry = db.select({ id: agents.id }).from(agents).where(isNull(agents.endedAt));
  const isOwner = (column: Column): SQL => (named ? inArray(column, named) : notInArray(column, registry));
  const hashesWhere = (where: SQL | undefined): SQLWrapper =>
    db.select({ hash: textUses.hash }).from(textUses).where(where);
  const isOld = and(isOwner(textUses.agentId), before && lt(textUses.at, before));
  // A named agent's text goes even if another showed the same: it holds the same secrets.
  const isStillWanted =
    before && !agent ? or(gte(textUses.at, before), inArray(textUses.agentId, registry)) : undefined;
  return {
    text: and(
      inArray(texts.hash, hashesWhere(isOld)),
      isStillWanted && notInArray(texts.hash, hashesWhere(isStillWanted)),
    ),
    // A briefing quotes a handoff.
    message: and(
      isOwner(messages.agentId),
      notInArray(messages.status, OPEN_MESSAGE_STATUSES),
      ne(messages.text, PURGED),
      before && lt(messages.createdAt, before),
    ),
  };
}

/** Deletes saved screens, handoffs and sent messages. The log holds only their hashes, so it stays whole. */
export async function purgeTexts(ctx: Context, input: unknown): Promise<{ purged: Purged }> {
  authorize(ctx, "purge screens and handoffs");
  const { agent: target, before, reason, dryRun } = parseInput(purgeSchema, input);
  const agent = target && (await requireKnownAgent(ctx.runtime.db, target));
  return write(ctx.runtime, async (tx) => {
    const scope = scopeOf(tx, agent, before);
    const purged = {
      texts: await tx.$count(texts, scope.text),
      messages: await tx.$count(messages, scope.message),
    };
    if (dryRun) return { purged };
    await tx.delete(texts).where(scope.text);
    await tx.update(messages).set({ text: PURGED }).where(scope.message);
    const [only, ...namesakes] = agent
      ? await tx
          .select()
          .from(agents)
          .where(or(eq(agents.id, agent), eq(agents.name, agent)))
      : [];
    await appendEvent(tx, ctx, {
      type: "texts.purged",
      agent: namesakes.length === 0 ? only : undefined,
      reason,
      summary: `Purged ${plural(purged.texts, "screen or handoff", "screens and handoffs")} and ${plural(purged.messages, "message")}${only ? ` of ${only.name}` : ""}${before ? ` from before ${before.toISOString()}` : ""}.`,
      data: purged,
    });
    return { purged };
  });
}
