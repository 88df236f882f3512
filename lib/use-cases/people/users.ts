import { and, eq, ne } from "drizzle-orm";
import { z } from "zod";
import type { Reader, Transaction } from "@/db/database";
import { accounts, standingApprovals, type UserRow, users } from "@/db/schema";
import { ROLES, type Role } from "@/db/types";
import { revisePending } from "@/lib/lifecycle/requests/revise";
import { authorize } from "@/lib/model/authorize";
import { can, roleMay } from "@/lib/model/permissions";
import type { Invitation, UserView } from "@/lib/model/shapes/people";
import type { Context } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import { appendEvent } from "@/lib/store/log/append";
import {
  allUsers,
  getUser,
  insertUser,
  isPlaceholderEmail,
  placeholderEmail,
  usersMatching,
} from "@/lib/store/users";
import { dropStanding } from "@/lib/use-cases/approvals/standing";
import { requireLastingAccess } from "@/lib/use-cases/auth/lasting-access";
import { removeApprover } from "@/lib/use-cases/settings/workspaces";
import { CurfewError } from "@/lib/util/errors";
import { label, parseInput, reasonSchema, reasonText } from "@/lib/util/parse";
import { dropInvitations, issueInvitation } from "./invitations";

const role = z.enum(ROLES, `must be one of ${ROLES.join(", ")}`);
const email = z
  .email("must be an email address")
  .max(254)
  .toLowerCase()
  .refine((address) => !isPlaceholderEmail(address), "must be a real address");

export const addUserSchema = z.strictObject({
  name: z
    .string()
    .trim()
    .normalize()
    .pipe(label)
    .refine((name) => !/^\.+$/.test(name), "must be more than dots")
    .refine((name) => name.toLowerCase() !== "curfew", "is what the log calls Curfew itself"),
  role,
  email: email.nullable().default(null),
  reason: reasonText,
});

export const changeUserSchema = z.strictObject({
  role: role.optional(),
  email: email.nullable().optional().describe("Null removes it."),
  reason: reasonText,
});
async function viewUsers(db: Reader, ctx: Context, rows: UserRow[]): Promise<UserView[]> {
  const ways = await db.select({ userId: accounts.userId, providerId: accounts.providerId }).from(accounts);
  return rows.map(({ id, name, role, email, createdAt }) => ({
    id,
    name,
    role,
    email: !isPlaceholderEmail(email) && (id === ctx.userId || can(ctx, "manage people")) ? email : null,
    signsInWith: ways
      .filter(({ userId }) => userId === id)
      .map(({ providerId }) => (providerId === "credential" ? "password" : "sso")),
    createdAt: createdAt.toISOString(),
  }));
}

async function viewUser(db: Reader, ctx: Context, row: UserRow): Promise<UserView> {
  return (await viewUsers(db, ctx, [row]))[0] as UserView;
}

export async function listUsers(ctx: Context): Promise<{ users: UserView[]; next: null }> {
  authorize(ctx, "read the settings");
  return { users: await viewUsers(ctx.runtime.db, ctx, await allUsers(ctx.runtime.db)), next: null };
}

/** People sign in by name or address, so neither may be anyone else's name or address. */
async function requireUnclaimed(db: Reader, text: string | null | undefined, ownId?: string): Promise<void> {
  const holder = text && (await usersMatching(db, text)).find(({ id }) => id !== ownId);
  if (holder)
    throw new CurfewError(
      "CONFLICT",
      `"${text}" already belongs to ${holder.name}.`,
      "Choose another, or change that person instead.",
    );
}

async function requireAnotherAdmin(tx: Transaction, user: UserRow): Promise<void> {
  if (user.role !== "admin") return;
  const others = await tx
    .select({ id: users.id })
    .from(users)
    .where(and(eq(users.role, "admin"), ne(users.id, user.id)))
    .for("update");
  if (others.length === 0)
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `${user.name} is the last admin.`,
      "Make someone else an admin first.",
    );
}

export function addUser(ctx: Context, input: unknown): Promise<{ user: UserView; invitation: Invitation }> {
  authorize(ctx, "manage people");
  requireLastingAccess(ctx, "add a person");
  const { reason, ...fields } = parseInput(addUserSchema, input);
  return writeFor(ctx, async (tx) => {
    await requireUnclaimed(tx, fields.name);
    await requireUnclaimed(tx, fields.email);
    const user = await insertUser(tx, fields);
    await appendEvent(tx, ctx, {
      type: "user.added",
      reason,
      summary: `Added ${user.name} as ${user.role}.`,
      data: { userId: user.id, role: user.role },
    });
    return {
      user: await viewUser(tx, ctx, user),
      invitation: await issueInvitation(tx, ctx.runtime, user.id),
    };
  });
}

function isHigher(role: Role, than: Role): boolean {
  return ROLES.indexOf(role) > ROLES.indexOf(than);
}

export function changeUser(ctx: Context, who: string, input: unknown): Promise<{ user: UserView }> {
  authorize(ctx, "manage people");
  const { reason, ...wanted } = parseInput(changeUserSchema, input);
  return writeFor(ctx, async (tx) => {
    const user = await getUser(tx, who);
    const role = wanted.role ?? user.role;
    const email = wanted.email === null ? placeholderEmail(user.id) : (wanted.email ?? user.email);
    // Single sign-on finds a person by address, so whoever sets it can sign in as them.
    if (email !== user.email) requireLastingAccess(ctx, "change an email address");
    if (isHigher(role, user.role)) requireLastingAccess(ctx, "raise a role");
    if (role !== "admin") await requireAnotherAdmin(tx, user);
    await requireUnclaimed(tx, wanted.email, user.id);
    const changes = [
      role !== user.role && `role from ${user.role} to ${role}`,
      email !== user.email && "email address",
    ].filter(Boolean);
    if (changes.length === 0) return { user: await viewUser(tx, ctx, user) };

    await tx.update(users).set({ role, email, updatedAt: new Date() }).where(eq(users.id, user.id));
    // The provider's account was matched by the old address.
    if (email !== user.email)
      await tx
        .delete(accounts)
        .where(and(eq(accounts.userId, user.id), ne(accounts.providerId, "credential")));
    await appendEvent(tx, ctx, {
      type: "user.changed",
      reason,
      summary: `Changed ${user.name}'s ${changes.join(" and ")}.`,
      data: { userId: user.id, role, formerRole: user.role },
    });
    if (!roleMay(role, "review requests")) await removeApprover(tx, ctx, user);
    await revisePending(tx, ctx.runtime.clock.now());
    return { user: await viewUser(tx, ctx, { ...user, role, email }) };
  });
}

/** Their sessions, tokens, standing approvals and pending requests end with them. The log keeps their name. */
export function removeUser(ctx: Context, who: string, input: unknown = {}): Promise<{ user: UserView }> {
  authorize(ctx, "manage people");
  const { reason } = parseInput(reasonSchema, input);
  return writeFor(ctx, async (tx) => {
    const user = await getUser(tx, who);
    await requireAnotherAdmin(tx, user);
    const view = await viewUser(tx, ctx, user);
    await dropInvitations(tx, user.id);
    await dropStanding(tx, ctx, eq(standingApprovals.holderId, user.id));
    await tx.delete(users).where(eq(users.id, user.id));
    await appendEvent(tx, ctx, {
      type: "user.removed",
      reason,
      summary: `Removed ${user.name}, who was ${user.role}.`,
      data: { userId: user.id, role: user.role },
    });
    await removeApprover(tx, ctx, user);
    await revisePending(tx, ctx.runtime.clock.now());
    return { user: view };
  });
}
