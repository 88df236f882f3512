import { sql } from "drizzle-orm";
import type { Reader, Transaction } from "@/db/database";
import { type UserRow, users } from "@/db/schema";
import type { Role } from "@/db/types";
import { CurfewError } from "@/lib/util/errors";
import { equalsIgnoringCase } from "@/lib/util/fold-case";
import { newId } from "@/lib/util/ids";

/** better-auth identifies people by email, so someone without an address gets an undeliverable one. */
const PLACEHOLDER_DOMAIN = "@curfew.invalid";

export function placeholderEmail(id: string): string {
  return id + PLACEHOLDER_DOMAIN;
}

export function isPlaceholderEmail(email: string): boolean {
  return email.toLowerCase().endsWith(PLACEHOLDER_DOMAIN);
}

/**
 * The people with this id, name or email, ignoring case. Stored names can differ only in case, where the database's
 * `lower` tells them apart, so only the closest matches are returned.
 */
export async function usersMatching(db: Reader, text: string): Promise<UserRow[]> {
  if (text.includes("\0")) return [];
  const name = text.normalize();
  const rows = await db
    .select({ user: users, isSameToDatabase: sql<boolean>`lower(${users.name}) = lower(${name})` })
    .from(users);
  const closestFirst = [
    rows.filter(({ user }) => user.id === text),
    rows.filter(({ user }) => user.name === name || user.email === text.toLowerCase()),
    rows.filter(({ isSameToDatabase }) => isSameToDatabase),
    rows.filter(({ user }) => equalsIgnoringCase(user.name, name) || equalsIgnoringCase(user.email, name)),
  ];
  return closestFirst.find((matches) => matches.length > 0)?.map(({ user }) => user) ?? [];
}

/** By id, name or email address. A spelling that fits several people finds none. */
export async function findUser(db: Reader, who: string): Promise<UserRow | undefined> {
  const [user, ...others] = await usersMatching(db, who);
  return others.length === 0 ? user : undefined;
}

export async function getUser(db: Reader, who: string): Promise<UserRow> {
  const user = await findUser(db, who);
  if (user) return user;
  throw new CurfewError(
    "NOT_FOUND",
    `There is no person "${who}".`,
    "Run `curfew users` to see who there is.",
  );
}

export function allUsers(db: Reader): Promise<UserRow[]> {
  return db.select().from(users).orderBy(sql`lower(${users.name})`);
}

export async function insertUser(
  tx: Transaction,
  { name, role, email }: { name: string; role: Role; email: string | null },
): Promise<UserRow> {
  const id = newId("user");
  // An admin vouches for the address, which lets single sign-on find this account by it.
  const [user] = await tx
    .insert(users)
    .values({ id, name, role, email: email ?? placeholderEmail(id), emailVerified: true })
    .returning();
  if (!user) throw new Error("The person was not stored.");
  return user;
}
