import { eq, type SQL } from "drizzle-orm";
import { z } from "zod";
import type { Transaction } from "@/db/database";
import { type StandingRow, standingApprovals } from "@/db/schema";
import { STANDING_HOLDERS, VERBS } from "@/db/types";
import { describeStanding } from "@/lib/model/approval-wording";
import { authorize } from "@/lib/model/authorize";
import type { StandingView } from "@/lib/model/shapes/settings";
import type { Context } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import { appendEvent } from "@/lib/store/log/append";
import { resolveOne } from "@/lib/store/targets";
import { getUser } from "@/lib/store/users";
import { fromNow } from "@/lib/util/clock";
import { unique } from "@/lib/util/collections";
import { lifetime } from "@/lib/util/duration";
import { CurfewError } from "@/lib/util/errors";
import { newId } from "@/lib/util/ids";
import { label, parseInput, plainText } from "@/lib/util/parse";

export const standingSchema = z
  .strictObject({
    /** Every agent and MCP client, every policy, schedule or owner, or the one agent or person named in `who`. */
    holder: z.enum(STANDING_HOLDERS),
    who: plainText(300).min(1, "must not be empty").optional(),
    verbs: z.array(z.enum(VERBS)).min(1, "choose at least one").transform(unique),
    workspace: label.nullable().default(null),
    ownOnly: z.boolean().default(false),
    expiresIn: lifetime.nullish(),
    reason: plainText(2000).trim().min(1, "say why it is granted"),
  })
  .refine(
    ({ holder, who }) => (holder === "agent" || holder === "person") === (who !== undefined),
    "Give `who` for one agent or person, and only then",
  )
  .refine(
    ({ holder, ownOnly }) => !((holder === "policies" || holder === "schedules") && ownOnly),
    "A policy or a schedule spawns nothing, so that would cover nothing",
  );

function viewStanding({ runtime }: Context, row: StandingRow): StandingView {
  return {
    ...row,
    createdAt: row.createdAt.toISOString(),
    expiresAt: row.expiresAt?.toISOString() ?? null,
    expired: row.expiresAt !== null && row.expiresAt <= runtime.clock.now(),
  };
}

export async function listStanding(ctx: Context): Promise<{ standingApprovals: StandingView[]; next: null }> {
  authorize(ctx, "read the settings");
  const rows = await ctx.runtime.db.select().from(standingApprovals).orderBy(standingApprovals.createdAt);
  return { standingApprovals: rows.map((row) => viewStanding(ctx, row)), next: null };
}

export async function storeStanding(
  tx: Transaction,
  ctx: Context,
  fields: Omit<StandingRow, "grantedBy" | "createdAt">,
  reason?: string | null,
): Promise<StandingView> {
  const row: StandingRow = { ...fields, grantedBy: ctx.actor, createdAt: new Date() };
  await tx.insert(standingApprovals).values(row);
  const standingApproval = viewStanding(ctx, row);
  await appendEvent(tx, ctx, {
    type: "standing-approval.granted",
    workspace: row.workspace,
    reason: reason ?? row.reason,
    summary: `Granted a standing approval. ${describeStanding(row)}`,
    data: { standingApproval },
  });
  return standingApproval;
}

export function grantStanding(ctx: Context, input: unknown): Promise<{ standingApproval: StandingView }> {
  authorize(ctx, "change the settings");
  const { who, expiresIn, ...scope } = parseInput(standingSchema, input);
  return writeFor(ctx, async (tx) => {
    const one = who
      ? await (scope.holder === "person"
          ? getUser(tx, who)
          : resolveOne(tx, who, { workspace: scope.workspace ?? undefined }))
      : null;
    const standingApproval = await storeStanding(tx, ctx, {
      ...scope,
      id: newId("standing"),
      holderId: one?.id ?? null,
      holderName: one?.name ?? null,
      ownOnly: scope.ownOnly || scope.holder === "owners",
      expiresAt: expiresIn ? fromNow(ctx.runtime.clock, expiresIn) : null,
    });
    return { standingApproval };
  });
}

export async function dropStanding(
  tx: Transaction,
  ctx: Context,
  where: SQL,
  reason?: string | null,
): Promise<StandingRow[]> {
  const rows = await tx.delete(standingApprovals).where(where).returning();
  for (const row of rows) {
    await appendEvent(tx, ctx, {
      type: "standing-approval.revoked",
      workspace: row.workspace,
      reason,
      summary: `Revoked a standing approval. It said: ${describeStanding(row)}`,
      data: { standingId: row.id },
    });
  }
  return rows;
}

export function revokeStanding(ctx: Context, id: string): Promise<{ standingApproval: StandingView }> {
  authorize(ctx, "change the settings");
  return writeFor(ctx, async (tx) => {
    const [row] = await dropStanding(tx, ctx, eq(standingApprovals.id, parseInput(plainText(100), id)));
    if (!row)
      throw new CurfewError(
        "NOT_FOUND",
        `There is no standing approval "${id}".`,
        "Settings and `curfew standing` list them.",
      );
    return { standingApproval: viewStanding(ctx, row) };
  });
}
