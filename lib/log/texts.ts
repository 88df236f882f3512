import { eq } from "drizzle-orm";
import type { Reader, Transaction } from "@/db/database";
import { texts, textUses } from "@/db/schema";
import { authorize } from "@/lib/auth/authorize";
import type { Context } from "@/lib/runtime/runtime";
import { sha256 } from "@/lib/util/ids";
import { parseInput, plainText } from "@/lib/util/parse";

export const SAVED_SCREEN_LINES = 5000;

/** Returns the hash, which is all that the log may hold of it. */
export async function storeText(tx: Transaction, agentId: string, text: string): Promise<string> {
  const hash = sha256(text);
  const at = new Date();
  await tx.insert(texts).values({ hash, text }).onConflictDoNothing();
  await tx
    .insert(textUses)
    .values({ hash, agentId, at })
    .onConflictDoUpdate({ target: [textUses.hash, textUses.agentId], set: { at } });
  return hash;
}

export async function loadText(db: Reader, hash: string | null): Promise<string | null> {
  const [found] = hash ? await db.select().from(texts).where(eq(texts.hash, hash)) : [];
  return found?.text ?? null;
}

/** A saved screen or handoff, by the hash in its event. Null once it has been purged. */
export async function showText(ctx: Context, hash: string): Promise<{ text: string | null }> {
  authorize(ctx, "look into agents");
  return { text: await loadText(ctx.runtime.db, parseInput(plainText(64), hash)) };
}
