import { eq } from "drizzle-orm";
import { sessions } from "@/db/schema";
import { authorize } from "@/lib/model/authorize";
import { PEER_HEADER } from "@/lib/model/headers";
import { MAX_PASSWORD_LENGTH } from "@/lib/model/password-rules";
import type { SignInProblem } from "@/lib/model/sign-in-problems";
import { hasSpaceToRecord } from "@/lib/runtime/disk";
import { type Context, personContext, type Runtime, SYSTEM } from "@/lib/runtime/runtime";
import type { NewSession } from "@/lib/runtime/sessions/better-auth";
import { write } from "@/lib/runtime/write";
import { appendEvent } from "@/lib/store/log/append";
import { findUser, getUser, placeholderEmail } from "@/lib/store/users";
import { foldCase } from "@/lib/util/fold-case";
import { recordSignIn } from "./first-sign-in";
import { requireLastingAccess } from "./lasting-access";
import { findPassword } from "./passwords";

/** The cookies of a new session, or why there is none. */
export type SignIn = { cookies: string[]; destination?: string } | { problem: SignInProblem };

const MAX_NAME_LENGTH = 320;

async function completeSignIn(
  runtime: Runtime,
  { userId, cookies }: NewSession,
  how: string,
): Promise<{ cookies: string[] }> {
  const user = await getUser(runtime.db, userId);
  await write(runtime, async (tx) => {
    await recordSignIn(tx, user, runtime.clock.now());
    await appendEvent(tx, personContext(runtime, user, "web"), {
      type: "session.started",
      summary: `${user.name} signed in ${how}.`,
    });
  });
  return { cookies };
}

async function recordFailure(runtime: Runtime, summary: string, address: string): Promise<void> {
  const origin = { actor: SYSTEM, channel: "web" } as const;
  // The summary is safe to count by: it holds at most an account's name, never what was typed.
  if (runtime.futileAttempts.admit(origin, { kind: `sign-in (${summary})` }))
    await write(runtime, (tx) =>
      appendEvent(tx, origin, { type: "session.refused", summary, data: { address } }),
    );
}

/** A link that signs one browser in as the caller. */
export async function createSignInLink(ctx: Context): Promise<{ url: string }> {
  authorize(ctx, "manage their own account");
  requireLastingAccess(ctx, "start a session");
  const { db, auth, publicUrl } = ctx.runtime;
  const user = await getUser(db, ctx.actor.id);
  return { url: `${publicUrl}/sign-in/link?token=${await auth.issueLinkToken(user.email)}` };
}

export async function signInWithLink(runtime: Runtime, token: string, headers: Headers): Promise<SignIn> {
  if (!hasSpaceToRecord(runtime)) return { problem: "disk-full" };
  const session = await runtime.auth.redeemLinkToken(token, headers);
  return session ? completeSignIn(runtime, session, "with a one-time link") : { problem: "link-spent" };
}

export async function signInWithPassword(
  runtime: Runtime,
  { name, password }: { name: string; password: string },
  headers: Headers,
): Promise<SignIn> {
  if (!hasSpaceToRecord(runtime)) return { problem: "disk-full" };
  const typed = name.trim().slice(0, MAX_NAME_LENGTH);
  const user = await findUser(runtime.db, typed);
  const account = user
    ? ((await findPassword(runtime.db, user.id))?.id ?? user.id)
    : `unknown:${foldCase(typed)}`;
  const address = headers.get(PEER_HEADER) ?? "";
  if (!(await runtime.signInLimits.allow(account, address))) return { problem: "too-many-tries" };
  const session =
    password.length <= MAX_PASSWORD_LENGTH &&
    (await runtime.auth.checkPassword(user?.email ?? placeholderEmail("nobody"), password, headers));
  if (!session) {
    // What was typed as a name may be a password, so it is logged only if it matches an account.
    const whose = user
      ? `A wrong password was given for ${user.name}.`
      : "A password was given for an unknown name.";
    const lockout = (await runtime.signInLimits.isSpent(account, address))
      ? " Further tries are refused for a while."
      : "";
    await recordFailure(runtime, whose + lockout, address);
    return { problem: "wrong-password" };
  }
  await runtime.signInLimits.reset(account, address);
  return completeSignIn(runtime, session, "with a password");
}

export async function signInWithProvider(runtime: Runtime, request: Request): Promise<SignIn> {
  if (!hasSpaceToRecord(runtime)) return { problem: "disk-full" };
  const result = (await runtime.auth.provider?.finish(request)) ?? { failure: "not_set_up" };
  if (!("failure" in result))
    return {
      ...(await completeSignIn(runtime, result, "with single sign-on")),
      destination: result.destination,
    };
  if (result.failure !== "signup_disabled" && result.failure !== "account_not_linked")
    return { problem: "sso-failed" };
  const isStranger = result.failure === "signup_disabled";
  const summary = isStranger
    ? "Single sign-on vouched for someone who has no account."
    : "Single sign-on gave an address that it had not verified.";
  await recordFailure(runtime, summary, request.headers.get(PEER_HEADER) ?? "");
  return { problem: isStranger ? "sso-stranger" : "sso-unverified" };
}

/** better-auth's own sign-out reports success even where it could not delete the session. */
export async function endSession(ctx: Context, headers: Headers): Promise<void> {
  authorize(ctx, "manage their own account");
  const sessionId = await ctx.runtime.auth.sessionIdOf(headers);
  if (!sessionId) return;
  await write(ctx.runtime, async (tx) => {
    await tx.delete(sessions).where(eq(sessions.id, sessionId));
    await appendEvent(tx, ctx, { type: "session.ended", summary: `${ctx.actor.name} signed out.` });
  });
}
