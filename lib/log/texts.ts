import { eq } from "drizzle-orm";
import type { Reader, Transaction } from "@/db/database";
import { texts } from "@/db/schema";
import { sha256 } from "@/lib/util/ids";

export const SAVED_SCREEN_LINES = 5000;

/** Returns the hash, which is all that the log may hold of it. */
export async function storeText(tx: Transaction, text: string): Promise<string> {
  const hash = sha256(text);
  await tx.insert(texts).values({ hash, text }).onConflictDoNothing();
  return hash;
}

export async function loadText(db: Reader, hash: string | null): Promise<string | null> {
  const [found] = hash ? await db.select().from(texts).where(eq(texts.hash, hash)) : [];
  return found?.text ?? null;
}
