import { eq } from "drizzle-orm";
import type { Reader, Transaction } from "@/db/database";
import { queuedWrite } from "@/db/queued-writes";
import { texts, textUses } from "@/db/schema";
import { keyBy } from "@/lib/util/collections";
import { sha256 } from "@/lib/util/ids";

export const SAVED_SCREEN_LINES = 5000;

/** A screen can be large, and a statement takes only so many parameters. */
const TEXTS_PER_STATEMENT = 200;

const storeContent = queuedWrite<{ hash: string; text: string }>({
  table: texts,
  mostPerStatement: TEXTS_PER_STATEMENT,
  statementsFor: (all, tx) => [
    tx
      .insert(texts)
      .values([...keyBy(all, ({ hash }) => hash).values()])
      .onConflictDoNothing()
      .getSQL(),
  ],
});

const storeUse = queuedWrite<{ hash: string; agentId: string }>({
  table: textUses,
  mostPerStatement: TEXTS_PER_STATEMENT,
  statementsFor(uses, tx) {
    const at = new Date();
    const distinct = [...keyBy(uses, ({ hash, agentId }) => hash + agentId).values()];
    return [
      tx
        .insert(textUses)
        .values(distinct.map((use) => ({ ...use, at })))
        .onConflictDoUpdate({ target: [textUses.hash, textUses.agentId], set: { at } })
        .getSQL(),
    ];
  },
});

/** Returns the text's hash. The log may hold only that, never the text. */
export async function storeText(tx: Transaction, agentId: string, text: string): Promise<string> {
  const hash = sha256(text);
  await storeContent(tx, { hash, text });
  await storeUse(tx, { hash, agentId });
  return hash;
}

export async function loadText(db: Reader, hash: string | null): Promise<string | null> {
  const [found] = hash ? await db.select().from(texts).where(eq(texts.hash, hash)) : [];
  return found?.text ?? null;
}
