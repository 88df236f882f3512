import { eq } from "drizzle-orm";
import { agents, tokens, type UserRow, users } from "@/db/schema";
import type { Channel } from "@/db/types";
import { CurfewError } from "@/lib/errors";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { sha256 } from "@/lib/util/ids";

export function personContext(runtime: Runtime, user: UserRow, channel: Channel): Context {
  return {
    runtime,
    actor: { type: "person", id: user.id, name: user.name },
    role: user.role,
    workspace: null,
    channel,
  };
}

async function byToken(runtime: Runtime, token: string, channel: Channel): Promise<Context | null> {
  const [found] = await runtime.db
    .select({ user: users, agent: agents })
    .from(tokens)
    .leftJoin(users, eq(users.id, tokens.userId))
    .leftJoin(agents, eq(agents.id, tokens.agentId))
    .where(eq(tokens.hash, sha256(token)));
  if (found?.user) return personContext(runtime, found.user, channel);
  if (!found?.agent) return null;
  const { id, name, workspace } = found.agent;
  return { runtime, actor: { type: "agent", id, name }, role: null, workspace, channel };
}

async function bySession(runtime: Runtime, headers: Headers): Promise<Context | null> {
  const userId = await runtime.auth.userIdOf(headers);
  const [user] = userId ? await runtime.db.select().from(users).where(eq(users.id, userId)) : [];
  return user ? personContext(runtime, user, "web") : null;
}

/** The caller, from a bearer token or a session cookie. */
export function identify(runtime: Runtime, headers: Headers): Promise<Context | null> {
  const token = headers.get("authorization")?.match(/^Bearer +(\S+)$/i)?.[1];
  if (!token) return bySession(runtime, headers);
  return byToken(runtime, token, headers.get("user-agent")?.startsWith("curfew-cli") ? "cli" : "api");
}

export async function authenticate(runtime: Runtime, headers: Headers): Promise<Context> {
  const context = await identify(runtime, headers);
  if (context) return context;
  throw headers.has("authorization")
    ? new CurfewError(
        "UNAUTHENTICATED",
        "That token is not valid.",
        "Check CURFEW_TOKEN, or use the token in client.json.",
      )
    : new CurfewError(
        "UNAUTHENTICATED",
        "You are not signed in.",
        "Run `curfew open` for a sign-in link, or send a bearer token.",
      );
}
