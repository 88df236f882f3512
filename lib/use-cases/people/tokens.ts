import { desc, eq } from "drizzle-orm";
import { z } from "zod";
import { type TokenRow, tokens, type UserRow, users } from "@/db/schema";
import { authorize } from "@/lib/model/authorize";
import { can } from "@/lib/model/permissions";
import type { TokenView } from "@/lib/model/shapes/people";
import type { Context } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import { appendEvent } from "@/lib/store/log/append";
import { issueToken, LOCAL_TOKEN_LABEL } from "@/lib/store/tokens";
import { getUser } from "@/lib/store/users";
import { lifetime } from "@/lib/util/duration";
import { CurfewError } from "@/lib/util/errors";
import { label, parseInput, plainText, reasonSchema, reasonText } from "@/lib/util/parse";

export const createTokenSchema = z.strictObject({
  /** A name or id. Without it, the caller. */
  user: plainText(320).optional(),
  label: label
    .refine((text) => text !== LOCAL_TOKEN_LABEL, "is kept for the local command line")
    .nullable()
    .default(null),
  expiresIn: lifetime.nullish(),
  reason: reasonText,
});

function viewToken({ id, label, createdAt, expiresAt, lastUsedAt }: TokenRow, user: UserRow): TokenView {
  return {
    id,
    label,
    userId: user.id,
    userName: user.name,
    createdAt: createdAt.toISOString(),
    expiresAt: expiresAt?.toISOString() ?? null,
    lastUsedAt: lastUsedAt?.toISOString() ?? null,
  };
}

const nameOf = ({ id, label }: TokenRow): string => (label ? `"${label}" (${id})` : id);

/** An admin sees everyone's; anyone else, their own. */
export async function listTokens(ctx: Context): Promise<{ tokens: TokenView[]; next: null }> {
  authorize(ctx, "manage their own account");
  const rows = await ctx.runtime.db
    .select({ token: tokens, user: users })
    .from(tokens)
    .innerJoin(users, eq(users.id, tokens.userId))
    .where(can(ctx, "manage people") ? undefined : eq(users.id, ctx.actor.id))
    .orderBy(desc(tokens.createdAt));
  return { tokens: rows.map(({ token, user }) => viewToken(token, user)), next: null };
}

/** The token is returned only here. It always has its owner's current role. */
export function createToken(ctx: Context, input: unknown): Promise<TokenView & { token: string }> {
  authorize(ctx, "manage their own account");
  const { user: who = ctx.actor.id, label, expiresIn, reason } = parseInput(createTokenSchema, input);
  const end = Math.min(
    ctx.runtime.clock.now().getTime() + (expiresIn ?? Number.POSITIVE_INFINITY),
    ctx.expiresAt?.getTime() ?? Number.POSITIVE_INFINITY,
  );
  const expiresAt = Number.isFinite(end) ? new Date(end) : null;
  return writeFor(ctx, async (tx) => {
    const user = await getUser(tx, who);
    if (user.id !== ctx.actor.id) authorize(ctx, "manage people");
    const { token, row } = await issueToken(tx, { userId: user.id, label, expiresAt });
    await appendEvent(tx, ctx, {
      type: "token.created",
      reason,
      summary: `Made the token ${nameOf(row)} for ${user.name}${expiresAt ? `, until ${expiresAt.toISOString()}` : ""}.`,
      data: { tokenId: row.id, userId: user.id, expiresAt: expiresAt?.toISOString() ?? null },
    });
    return { token, ...viewToken(row, user) };
  });
}

export function revokeToken(ctx: Context, id: string, input: unknown = {}): Promise<{ revoked: TokenView }> {
  authorize(ctx, "manage their own account");
  const { reason } = parseInput(reasonSchema, input);
  return writeFor(ctx, async (tx) => {
    const [token] = await tx
      .select()
      .from(tokens)
      .where(eq(tokens.id, parseInput(plainText(100), id)));
    if (!token?.userId)
      throw new CurfewError(
        "NOT_FOUND",
        `There is no token "${id}".`,
        "Run `curfew tokens` to see their ids.",
      );
    if (token.userId !== ctx.actor.id) authorize(ctx, "manage people");
    const user = await getUser(tx, token.userId);
    await tx.delete(tokens).where(eq(tokens.id, id));
    await appendEvent(tx, ctx, {
      type: "token.revoked",
      reason,
      summary: `Revoked ${user.name}'s token ${nameOf(token)}.`,
      data: { tokenId: id, userId: user.id },
    });
    return { revoked: viewToken(token, user) };
  });
}
