import { hashPassword, verifyPassword } from "better-auth/crypto";
import { and, eq, ne, type SQL } from "drizzle-orm";
import { z } from "zod";
import type { Reader, Transaction } from "@/db/database";
import { accounts, sessions } from "@/db/schema";
import { authorize } from "@/lib/model/authorize";
import { PEER_HEADER } from "@/lib/model/headers";
import {
  LOCKOUT_MINUTES,
  MAX_PASSWORD_LENGTH,
  MIN_PASSWORD_LENGTH,
  PASSWORD_RULE,
} from "@/lib/model/password-rules";
import type { Context } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { appendEvent } from "@/lib/store/log/append";
import { CurfewError } from "@/lib/util/errors";
import { newId } from "@/lib/util/ids";
import { parseInput } from "@/lib/util/parse";

export const newPassword = z
  .string()
  .min(MIN_PASSWORD_LENGTH, `must be ${PASSWORD_RULE}`)
  .max(MAX_PASSWORD_LENGTH, `must be ${PASSWORD_RULE}`);

const changeSchema = z.strictObject({
  current: z.string().max(MAX_PASSWORD_LENGTH).default(""),
  password: newPassword,
});

function passwordOf(userId: string): SQL | undefined {
  return and(eq(accounts.userId, userId), eq(accounts.providerId, "credential"));
}

/** Each new password has a new id. Guesses are counted by that id, so a change resets the count on every replica. */
export async function findPassword(
  db: Reader,
  userId: string,
): Promise<{ id: string; hash: string } | undefined> {
  const [account] = await db.select().from(accounts).where(passwordOf(userId));
  return account?.password ? { id: account.id, hash: account.password } : undefined;
}

/** Whoever knew the old password is signed out. */
export async function storePassword(
  tx: Transaction,
  userId: string,
  hash: string,
  keptSessionId = "",
): Promise<void> {
  await tx.delete(accounts).where(passwordOf(userId));
  await tx
    .insert(accounts)
    .values({ id: newId("auth"), providerId: "credential", accountId: userId, userId, password: hash });
  await tx.delete(sessions).where(and(eq(sessions.userId, userId), ne(sessions.id, keptSessionId)));
}

async function requirePresentPassword(
  { runtime, actor }: Context,
  password: string,
  address: string,
): Promise<void> {
  const present = await findPassword(runtime.db, actor.id);
  if (!present) return;
  // Counted apart from sign-ins, so that a stranger's guesses cannot keep its owner from replacing it.
  const account = `change:${present.id}`;
  if (!(await runtime.signInLimits.allow(account, address)))
    throw new CurfewError(
      "RESOURCE_EXHAUSTED",
      "There were too many wrong passwords.",
      `Try again in ${LOCKOUT_MINUTES} minutes.`,
    );
  if (!(await verifyPassword({ hash: present.hash, password })))
    throw new CurfewError(
      "INVALID_ARGUMENT",
      "That is not your present password.",
      "If you have lost it, ask an admin for a new invitation.",
    );
  await runtime.signInLimits.reset(account, address);
}

export async function changePassword(ctx: Context, input: unknown, headers: Headers): Promise<void> {
  authorize(ctx, "manage their own account");
  const { runtime, actor } = ctx;
  const { current, password } = parseInput(changeSchema, input);
  const sessionId = ctx.channel === "web" && (await runtime.auth.sessionIdOf(headers));
  if (!sessionId)
    throw new CurfewError(
      "FAILED_PRECONDITION",
      "A token cannot set a password.",
      "Sign in to the dashboard.",
    );

  await requirePresentPassword(ctx, current, headers.get(PEER_HEADER) ?? "");

  const hash = await hashPassword(password);
  await write(runtime, async (tx) => {
    await storePassword(tx, actor.id, hash, sessionId);
    await appendEvent(tx, ctx, { type: "password.changed", summary: `${actor.name} set a new password.` });
  });
}
