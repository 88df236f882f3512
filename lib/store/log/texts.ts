import { eq } from "drizzle-orm";
import type { Reader, Transaction } from "@/db/database";
import { texts, textUses } from "@/db/schema";
import { batchedWrite } from "@/lib/util/batched";
import { chunks, keyBy } from "@/lib/util/collections";
import { sha256 } from "@/lib/util/ids";

export const SAVED_SCREEN_LINES = 5000;

/** A screen can be large, so the statements are kept small. */
const TEXTS_PER_STATEMENT = 200;

const store = batchedWrite(
  async (tx: Transaction, uses: { hash: string; text: string; agentId: string }[]) => {
    const at = new Date();
    for (const some of chunks(
      [...keyBy(uses, ({ hash, agentId }) => hash + agentId).values()],
      TEXTS_PER_STATEMENT,
    )) {
      await tx
        .insert(texts)
        .values([...keyBy(some, ({ hash }) => hash).values()].map(({ hash, text }) => ({ hash, text })))
        .onConflictDoNothing();
      await tx
        .insert(textUses)
        .values(some.map(({ hash, agentId }) => ({ hash, agentId, at })))
        .onConflictDoUpdate({ target: [textUses.hash, textUses.agentId], set: { at } });
    }
  },
);

/** Returns the text's hash. The log may hold only that, never the text. */
export async function storeText(tx: Transaction, agentId: string, text: string): Promise<string> {
  const hash = sha256(text);
  await store(tx, { hash, text, agentId });
  return hash;
}

export async function loadText(db: Reader, hash: string | null): Promise<string | null> {
  const [found] = hash ? await db.select().from(texts).where(eq(texts.hash, hash)) : [];
  return found?.text ?? null;
}
