import { eq } from "drizzle-orm";
import type { Reader, Transaction } from "@/db/database";
import { screens } from "@/db/schema";
import { sha256 } from "@/lib/util/ids";

export const SAVED_SCREEN_LINES = 5000;

/** Returns the hash, which is all that the log may hold of it. */
export async function storeScreen(tx: Transaction, text: string): Promise<string> {
  const hash = sha256(text);
  await tx.insert(screens).values({ hash, text }).onConflictDoNothing();
  return hash;
}

export async function loadScreen(db: Reader, hash: string | null): Promise<string | null> {
  const [screen] = hash ? await db.select().from(screens).where(eq(screens.hash, hash)) : [];
  return screen?.text ?? null;
}
