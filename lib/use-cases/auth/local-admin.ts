import { and, eq } from "drizzle-orm";
import type { Transaction } from "@/db/database";
import { tokens, type UserRow, users } from "@/db/schema";
import { readClientFile } from "@/lib/config/client-file";
import { type Context, personContext, type Runtime, systemContext } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { appendEvent } from "@/lib/store/log/append";
import { issueToken, LOCAL_TOKEN_LABEL } from "@/lib/store/tokens";
import { insertUser } from "@/lib/store/users";
import { writePrivateFile } from "@/lib/util/files";
import { sha256 } from "@/lib/util/ids";
import { osUserName } from "@/lib/util/os-user";

async function earliestAdmin(tx: Transaction, runtime: Runtime): Promise<UserRow> {
  const [existing] = await tx
    .select()
    .from(users)
    .where(eq(users.role, "admin"))
    .orderBy(users.createdAt)
    .limit(1);
  if (existing) return existing;
  const admin = await insertUser(tx, { name: osUserName(), role: "admin", email: null });
  await appendEvent(tx, systemContext(runtime), {
    type: "user.added",
    summary: `${admin.name} is the first admin.`,
    data: { userId: admin.id, role: admin.role },
  });
  return admin;
}

async function localAccess(tx: Transaction, runtime: Runtime): Promise<{ admin: UserRow; token: string }> {
  // Kept across restarts, so that a command that is waiting on an operation can go on waiting.
  const previous = readClientFile(runtime.home)?.token ?? "";
  const [kept] = await tx
    .select({ admin: users })
    .from(tokens)
    .innerJoin(users, eq(users.id, tokens.userId))
    .where(and(eq(tokens.hash, sha256(previous)), eq(users.role, "admin")));
  if (kept) return { admin: kept.admin, token: previous };

  const admin = await earliestAdmin(tx, runtime);
  // Each replica has a file of its own.
  if (!runtime.replicas.machine) await tx.delete(tokens).where(eq(tokens.label, LOCAL_TOKEN_LABEL));
  const { token, row } = await issueToken(tx, { userId: admin.id, label: LOCAL_TOKEN_LABEL });
  await appendEvent(tx, systemContext(runtime), {
    type: "token.created",
    summary: `The local command line acts as ${admin.name}.`,
    data: { tokenId: row.id, userId: admin.id },
  });
  return { admin, token };
}

/** Makes the first admin if need be, and writes `client.json` so that the local CLI acts as an admin. */
export async function setUpLocalAdmin(runtime: Runtime): Promise<Context> {
  const { admin, token } = await write(runtime, (tx) => localAccess(tx, runtime));
  writePrivateFile(runtime.home.client, `${JSON.stringify({ url: runtime.localUrl, token })}\n`);
  return personContext(runtime, admin, "cli");
}
