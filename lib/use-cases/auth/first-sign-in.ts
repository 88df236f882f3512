import { eq } from "drizzle-orm";
import type { Transaction } from "@/db/database";
import { type UserRow, users } from "@/db/schema";
import { revisePending } from "@/lib/lifecycle/requests/revise";
import type { Runtime } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";

/** Requests that wait for this person stop saying that they have never signed in. */
export async function recordSignIn(tx: Transaction, { id, hasSignedIn }: UserRow, now: Date): Promise<void> {
  if (hasSignedIn) return;
  await tx.update(users).set({ hasSignedIn: true }).where(eq(users.id, id));
  await revisePending(tx, now);
}

/** Using a token counts as having signed in. A failed write, as on a full disk, must not refuse the call. */
export async function recordFirstTokenUse(runtime: Runtime, user: UserRow): Promise<void> {
  if (!user.hasSignedIn)
    await write(runtime, (tx) => recordSignIn(tx, user, runtime.clock.now())).catch(() => {});
}
