import { eq } from "drizzle-orm";
import { users } from "@/db/schema";
import { CurfewError } from "@/lib/errors";
import { appendEvent } from "@/lib/log/append";
import { type Context, type Runtime, write } from "@/lib/runtime/runtime";
import { personContext } from "./authenticate";
import { authorize } from "./authorize";

/** A link that signs one browser in as the caller. */
export async function createSignInLink(ctx: Context): Promise<{ url: string }> {
  authorize(ctx, "sign in");
  const { db, auth, publicUrl } = ctx.runtime;
  const [user] = await db.select().from(users).where(eq(users.id, ctx.actor.id));
  if (!user)
    throw new CurfewError("UNAUTHENTICATED", "Your account no longer exists.", "Ask an admin for a new one.");
  return { url: `${publicUrl}/sign-in/link?token=${await auth.issueLinkToken(user.email)}` };
}

/** The session's cookies, or null if the link is no longer good. */
export async function redeemSignInLink(
  runtime: Runtime,
  token: string,
  headers: Headers,
): Promise<string[] | null> {
  const session = await runtime.auth.redeemLinkToken(token, headers);
  const [user] = session ? await runtime.db.select().from(users).where(eq(users.id, session.userId)) : [];
  if (!session || !user) return null;
  await write(runtime, (tx) =>
    appendEvent(tx, personContext(runtime, user, "web"), {
      type: "session.started",
      summary: `${user.name} signed in with a one-time link.`,
    }),
  );
  return session.cookies;
}
