import { eq, or, sql } from "drizzle-orm";
import type { Reader, Transaction } from "@/db/database";
import { type UserRow, users } from "@/db/schema";
import type { Role } from "@/db/types";
import { CurfewError } from "@/lib/errors";
import { newId } from "@/lib/util/ids";

/** better-auth knows people by address, so someone without one gets one that can receive no mail. */
const PLACEHOLDER_DOMAIN = "@curfew.invalid";

export function placeholderEmail(id: string): string {
  return id + PLACEHOLDER_DOMAIN;
}

export function isPlaceholderEmail(email: string): boolean {
  return email.toLowerCase().endsWith(PLACEHOLDER_DOMAIN);
}

/** By id, or by name or email address in any letter case. */
export async function findUser(db: Reader, who: string): Promise<UserRow | undefined> {
  if (who.includes("\0")) return undefined;
  const matches = await db
    .select()
    .from(users)
    .where(
      or(
        eq(users.id, who),
        sql`lower(${users.name}) = lower(${who.normalize()})`,
        eq(users.email, who.toLowerCase()),
      ),
    );
  return matches.find(({ id }) => id === who) ?? matches[0];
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
