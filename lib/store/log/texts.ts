import { eq, sql } from "drizzle-orm";
import { insertionInto } from "@/db/bulk";
import type { Reader, Transaction } from "@/db/database";
import { queuedWrite } from "@/db/queued-writes";
import { texts, textUses } from "@/db/schema";
import { keyBy } from "@/lib/util/collections";
import { sha256 } from "@/lib/util/ids";
import { toStorable } from "@/lib/util/storable";

export const SAVED_SCREEN_LINES = 5000;

/** A screen can be large, and a JSON value has a limit. */
const TEXTS_PER_STATEMENT = 200;

const contentInsertion = insertionInto(texts, sql`on conflict do nothing`);
const useInsertion = insertionInto(
  textUses,
  sql`on conflict (hash, agent_id) do update set at = excluded.at`,
);

const storeContent = queuedWrite<{ hash: string; text: string }>({
  table: texts,
  mostPerStatement: TEXTS_PER_STATEMENT,
  statementsFor: (all) => [contentInsertion([...keyBy(all, ({ hash }) => hash).values()])],
});

const storeUse = queuedWrite<{ hash: string; agentId: string }>({
  table: textUses,
  statementsFor(uses) {
    const at = new Date();
    const distinct = [...keyBy(uses, ({ hash, agentId }) => hash + agentId).values()];
    return [useInsertion(distinct.map((use) => ({ ...use, at })))];
  },
});

/** Returns the text's hash. The log may hold only that, never the text. */
export async function storeText(tx: Transaction, agentId: string, text: string): Promise<string> {
  const hash = sha256(text);
  await storeContent(tx, { hash, text: toStorable(text) });
  await storeUse(tx, { hash, agentId });
  return hash;
}

export async function loadText(db: Reader, hash: string | null): Promise<string | null> {
  const [found] = hash ? await db.select().from(texts).where(eq(texts.hash, hash)) : [];
  return found?.text ?? null;
}
