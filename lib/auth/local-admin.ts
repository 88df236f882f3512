import os from "node:os";
import { and, eq } from "drizzle-orm";
import type { Transaction } from "@/db/database";
import { tokens, type UserRow, users } from "@/db/schema";
import { readClientFile } from "@/lib/config/client-file";
import { appendEvent } from "@/lib/log/append";
import { type Context, type Runtime, systemContext, write } from "@/lib/runtime/runtime";
import { writePrivateFile } from "@/lib/util/files";
import { newId, sha256 } from "@/lib/util/ids";
import { personContext } from "./authenticate";
import { issueToken } from "./tokens";

/** better-auth knows people by address. This one can receive no mail. */
const LOCAL_ADMIN_EMAIL = "admin@curfew.invalid";

function osUserName(): string {
  try {
    return os.userInfo().username;
  } catch {
    // A container may run as a uid that has no name.
    return "admin";
  }
}

async function findOrCreateAdmin(tx: Transaction, runtime: Runtime): Promise<UserRow> {
  const [existing] = await tx.select().from(users).where(eq(users.email, LOCAL_ADMIN_EMAIL));
  if (existing) return existing;
  const now = new Date();
  const admin: UserRow = {
    id: newId("user"),
    name: osUserName(),
    email: LOCAL_ADMIN_EMAIL,
    emailVerified: true,
    image: null,
    role: "admin",
    createdAt: now,
    updatedAt: now,
  };
  await tx.insert(users).values(admin);
  await appendEvent(tx, systemContext(runtime), {
    type: "user.added",
    summary: `${admin.name} is the first admin.`,
  });
  return admin;
}

/** Makes the first admin if need be, and writes `client.json` so that the local CLI acts as them. */
export async function setUpLocalAdmin(runtime: Runtime): Promise<Context> {
  const previous = readClientFile(runtime.home)?.token ?? "";
  const { admin, token } = await write(runtime, async (tx) => {
    const admin = await findOrCreateAdmin(tx, runtime);
    // Kept across restarts, so that a command that is waiting on an operation can go on waiting.
    const [kept] = await tx
      .select()
      .from(tokens)
      .where(and(eq(tokens.hash, sha256(previous)), eq(tokens.userId, admin.id)));
    if (kept) return { admin, token: previous };
    await tx.delete(tokens).where(eq(tokens.userId, admin.id));
    return { admin, token: await issueToken(tx, { userId: admin.id }) };
  });
  writePrivateFile(runtime.home.client, `${JSON.stringify({ url: runtime.localUrl, token })}\n`);
  return personContext(runtime, admin, "cli");
}
