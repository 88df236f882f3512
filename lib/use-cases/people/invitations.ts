import { hashPassword } from "better-auth/crypto";
import { and, eq, gt, like } from "drizzle-orm";
import type { Reader, Transaction } from "@/db/database";
import { type UserRow, users, verifications } from "@/db/schema";
import { authorize } from "@/lib/model/authorize";
import { INVITATION_LIFETIME_DAYS } from "@/lib/model/link-lifetime";
import type { Invitation } from "@/lib/model/shapes/people";
import { hasSpaceToRecord } from "@/lib/runtime/disk";
import { type Context, personContext, type Runtime } from "@/lib/runtime/runtime";
import { write, writeFor } from "@/lib/runtime/write";
import { appendEvent } from "@/lib/store/log/append";
import { getUser } from "@/lib/store/users";
import { recordSignIn } from "@/lib/use-cases/auth/first-sign-in";
import { requireLastingAccess } from "@/lib/use-cases/auth/lasting-access";
import { newPassword, storePassword } from "@/lib/use-cases/auth/passwords";
import { type SignIn, signInWithPassword } from "@/lib/use-cases/auth/sign-in";
import { fromNow } from "@/lib/util/clock";
import { newId, newSecret, sha256 } from "@/lib/util/ids";
import { parseInput, reasonSchema } from "@/lib/util/parse";

const PREFIX = "invitation:";

export async function dropInvitations(tx: Transaction, userId: string): Promise<void> {
  await tx
    .delete(verifications)
    .where(and(like(verifications.identifier, `${PREFIX}%`), eq(verifications.value, userId)));
}

/** Replaces any earlier one. Only the token's hash is stored. */
export async function issueInvitation(
  tx: Transaction,
  runtime: Runtime,
  userId: string,
): Promise<Invitation> {
  const token = newSecret();
  const expiresAt = fromNow(runtime.clock, INVITATION_LIFETIME_DAYS * 86_400_000);
  await dropInvitations(tx, userId);
  await tx
    .insert(verifications)
    .values({ id: newId("auth"), identifier: PREFIX + sha256(token), value: userId, expiresAt });
  return { url: `${runtime.publicUrl}/invitation?token=${token}`, expiresAt: expiresAt.toISOString() };
}

/** A new link, which is also how a lost password is replaced. */
export function inviteAgain(
  ctx: Context,
  who: string,
  input: unknown = {},
): Promise<{ invitation: Invitation }> {
  authorize(ctx, "manage people");
  requireLastingAccess(ctx, "make an invitation");
  const { reason } = parseInput(reasonSchema, input);
  return writeFor(ctx, async (tx) => {
    const user = await getUser(tx, who);
    await appendEvent(tx, ctx, {
      type: "user.invited",
      reason,
      summary: `Made a new invitation for ${user.name}.`,
      data: { userId: user.id },
    });
    return { invitation: await issueInvitation(tx, ctx.runtime, user.id) };
  });
}

export async function findInvitee(db: Reader, token: string, now: Date): Promise<UserRow | undefined> {
  const [found] = await db
    .select({ user: users })
    .from(verifications)
    .innerJoin(users, eq(users.id, verifications.value))
    .where(and(eq(verifications.identifier, PREFIX + sha256(token)), gt(verifications.expiresAt, now)));
  return found?.user;
}

/** False if another call used it first. */
function redeem(runtime: Runtime, token: string, passwordHash: string): Promise<boolean> {
  return write(runtime, async (tx) => {
    const invitee = await findInvitee(tx, token, runtime.clock.now());
    if (!invitee) return false;
    await dropInvitations(tx, invitee.id);
    await storePassword(tx, invitee.id, passwordHash);
    await recordSignIn(tx, invitee, runtime.clock.now());
    await appendEvent(tx, personContext(runtime, invitee, "web"), {
      type: "invitation.accepted",
      summary: `${invitee.name} accepted an invitation, set a password and signed in.`,
    });
    return true;
  });
}

/** Uses the invitation up, sets the password, and signs in. */
export async function acceptInvitation(
  runtime: Runtime,
  { token, name, password }: { token: string; name: string; password: string },
  headers: Headers,
): Promise<SignIn> {
  if (!hasSpaceToRecord(runtime)) return { problem: "disk-full" };
  const spent = { problem: "invitation-spent" } as const;
  const invitee = await findInvitee(runtime.db, token, runtime.clock.now());
  if (invitee) {
    if (!newPassword.safeParse(password).success) return { problem: "weak-password" };
    if (await redeem(runtime, token, await hashPassword(password)))
      return (await runtime.auth.checkPassword(invitee.email, password, headers)) ?? spent;
  }
  // After a double click the browser shows only the second response, and the first submit has set this password.
  const who = invitee?.id ?? name;
  const repeat = who ? await signInWithPassword(runtime, { name: who, password }, headers) : spent;
  return "cookies" in repeat ? repeat : spent;
}
