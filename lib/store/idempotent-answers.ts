import { notLike, or, sql } from "drizzle-orm";
import { textArray } from "@/db/bulk";
import type { Transaction } from "@/db/database";
import { idempotentCalls } from "@/db/schema";

/** A stored answer is: the ids of its agents (so that a purge can find it), this separator, and the encrypted body. */
export const SEPARATOR = ";";

export const PURGED_ANSWER = SEPARATOR;

/** Drops the answers that may quote these agents. Their keys stay used, so that a retry still does not act. */
export async function purgeAnswers(tx: Transaction, agentIds: string[]): Promise<void> {
  const { answer } = idempotentCalls;
  const concerned = sql`string_to_array(split_part(${answer}, ${SEPARATOR}, 1), ',')`;
  // Version 0.1.0 stored no ids.
  const isUnlabelled = notLike(answer, `%${SEPARATOR}%`);
  await tx
    .update(idempotentCalls)
    .set({ answer: PURGED_ANSWER })
    .where(or(sql`${concerned} && ${textArray(agentIds)}`, isUnlabelled));
}
