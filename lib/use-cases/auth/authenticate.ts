import { and, eq, isNull, type SQL } from "drizzle-orm";
import { selectBuiltOnce } from "@/db/built-once";
import { type AgentRow, agents, type TokenRow, tokens, users } from "@/db/schema";
import type { Channel } from "@/db/types";
import { lineageOf } from "@/lib/backends/processes/inspector";
import { CLI_USER_AGENT, MCP_USER_AGENT, PID_HEADER } from "@/lib/model/headers";
import { diskTrouble } from "@/lib/runtime/disk";
import { agentContext, type Context, personContext, type Runtime } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { CurfewError } from "@/lib/util/errors";
import { sha256 } from "@/lib/util/ids";
import { bestEffort } from "@/lib/util/wait";
import { recordFirstTokenUse } from "./first-sign-in";

/** Updating `lastUsedAt` on every call would turn each read into a write. */
const LAST_USE_PRECISION_MS = 60_000;
const LAST_USE_WAIT_MS = 250;

function unauthenticated(message: string, hint: string): CurfewError {
  return new CurfewError("UNAUTHENTICATED", message, hint);
}

function channelOf(headers: Headers): Channel {
  const client = headers.get("user-agent") ?? "";
  if (client.startsWith(MCP_USER_AGENT)) return "mcp";
  return client.startsWith(CLI_USER_AGENT) ? "cli" : "api";
}

/** An adopted agent has no token, so a client inside one is identified by its process's ancestors. */
async function enclosingAgent(runtime: Runtime, headers: Headers): Promise<AgentRow | undefined> {
  const pid = headers.get(PID_HEADER) ?? "";
  const runId = /^\d{1,9}$/.test(pid) && runtime.vitals.runOwning(lineageOf(Number(pid)));
  if (!runId) return undefined;
  return (
    await runtime.db
      .select()
      .from(agents)
      .where(and(eq(agents.runId, runId), isNull(agents.endedAt)))
  )[0];
}

/** Best effort: it never fails or delays a call, and never uses the disk space that is reserved for stops. */
async function noteUse(runtime: Runtime, { id, lastUsedAt }: TokenRow): Promise<void> {
  if (Date.now() - (lastUsedAt?.getTime() ?? 0) < LAST_USE_PRECISION_MS || diskTrouble(runtime)) return;
  await bestEffort(
    write(runtime, (tx) => tx.update(tokens).set({ lastUsedAt: new Date() }).where(eq(tokens.id, id))),
    LAST_USE_WAIT_MS,
  );
}

const selectToken = selectBuiltOnce((db, hash: SQL) =>
  db
    .select({ token: tokens, user: users, agent: agents })
    .from(tokens)
    .leftJoin(users, eq(users.id, tokens.userId))
    .leftJoin(agents, eq(agents.id, tokens.agentId))
    .where(eq(tokens.hash, hash)),
);

async function byToken(runtime: Runtime, secret: string, headers: Headers): Promise<Context | CurfewError> {
  const channel = channelOf(headers);
  const [found] = await selectToken(runtime.db, sha256(secret));
  if (found?.agent) return agentContext(runtime, found.agent, channel);
  if (!found?.user)
    return unauthenticated(
      "That token is not valid. It may have been revoked.",
      "Check CURFEW_TOKEN, or make a new one with `curfew tokens create`.",
    );
  const { token, user } = found;
  const { expiresAt } = token;
  if (expiresAt && expiresAt <= runtime.clock.now())
    return unauthenticated(
      `That token expired at ${expiresAt.toISOString()}.`,
      "Make a new one in Settings, or with `curfew tokens create`.",
    );
  await noteUse(runtime, token);
  await recordFirstTokenUse(runtime, user);

  // Only an admin's token is swapped for the enclosing agent's identity: for another role that could add rights.
  const enclosing = user.role === "admin" && (await enclosingAgent(runtime, headers));
  if (enclosing) return agentContext(runtime, enclosing, channel);
  const person = { ...personContext(runtime, user, channel), expiresAt };
  if (channel !== "mcp") return person;
  return { ...person, actor: { type: "agent", id: token.id, name: `${user.name}'s MCP client` } };
}

async function bySession(runtime: Runtime, headers: Headers): Promise<Context | CurfewError> {
  const userId = await runtime.auth.userIdOf(headers);
  const [user] = userId ? await runtime.db.select().from(users).where(eq(users.id, userId)) : [];
  if (user) return personContext(runtime, user, "web");
  return unauthenticated(
    "You are not signed in.",
    "Sign in, or send a token as `Authorization: Bearer TOKEN`.",
  );
}

function lookUpCaller(runtime: Runtime, headers: Headers): Promise<Context | CurfewError> {
  const token = headers.get("authorization")?.match(/^Bearer +(\S+)$/i)?.[1];
  return token ? byToken(runtime, token, headers) : bySession(runtime, headers);
}

/** The caller, from a bearer token or a session cookie. Nothing is cached, so a revocation applies at once. */
export async function identify(runtime: Runtime, headers: Headers): Promise<Context | null> {
  const caller = await lookUpCaller(runtime, headers);
  return caller instanceof Error ? null : caller;
}

export async function authenticate(runtime: Runtime, headers: Headers): Promise<Context> {
  const caller = await lookUpCaller(runtime, headers);
  if (caller instanceof Error) throw caller;
  return caller;
}
