import { and, desc, eq, isNull, or, type SQL, sql } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { type AgentRow, agents } from "@/db/schema";
import type { Kind } from "@/db/types";
import { CurfewError } from "@/lib/errors";
import { unique } from "@/lib/util/collections";
import { unknownAgent } from "./store";
import { suggestTargets } from "./suggest";

/** Narrows names and issues. An id means the same agent in any scope. */
export interface Scope {
  workspace?: string | undefined;
  kind?: Kind | undefined;
  /** The caller may not list this workspace, so gets no suggestions from it. */
  isForeign?: boolean;
}

function within({ workspace, kind }: Scope): SQL | undefined {
  return and(workspace ? eq(agents.workspace, workspace) : undefined, kind && eq(agents.kind, kind));
}

function ambiguous(message: string, hint: string): CurfewError {
  return new CurfewError("INVALID_ARGUMENT", message, hint);
}

function byId(db: Reader, id: string): Promise<AgentRow[]> {
  return db.select().from(agents).where(eq(agents.id, id));
}

/** The registry's agent of that name, or else the one that ended last. */
async function byName(db: Reader, name: string, scope: Scope): Promise<AgentRow[]> {
  const named = and(eq(agents.name, name), within(scope));
  const found = await db
    .select()
    .from(agents)
    .where(and(named, isNull(agents.endedAt)));
  if (found.length === 0) return db.select().from(agents).where(named).orderBy(desc(agents.endedAt)).limit(1);
  // `--service` is how a service is told from a developer agent of the same name.
  const developers = found.filter(({ kind }) => kind === "developer");
  const isOneWorkspace = unique(found.map(({ workspace }) => workspace)).length === 1;
  return isOneWorkspace && developers.length > 0 ? developers : found;
}

function byIssue(db: Reader, issue: string, scope: Scope): Promise<AgentRow[]> {
  const ofIssue = sql`lower(${agents.issue}) = lower(${issue})`;
  return db
    .select()
    .from(agents)
    .where(and(ofIssue, isNull(agents.endedAt), within(scope)))
    .orderBy(agents.seq);
}

async function meaningsOf(db: Reader, target: string, scope: Scope): Promise<AgentRow[][]> {
  const [, prefix, rest = ""] = target.match(/^(id|name|issue):(.+)$/s) ?? [];
  if (prefix === "id") return [await byId(db, rest)];
  if (prefix === "name") return [await byName(db, rest, scope)];
  if (prefix === "issue") return [await byIssue(db, rest, scope)];
  return [await byId(db, target), await byName(db, target, scope), await byIssue(db, target, scope)];
}

/** The agents that an id, an exact name or an issue id stands for. Never a prefix, never a guess. */
export async function resolveTarget(db: Reader, target: string, scope: Scope): Promise<AgentRow[]> {
  const [found, ...others] = (await meaningsOf(db, target, scope)).filter((meaning) => meaning.length > 0);
  if (!found) {
    const { message, hint } = unknownAgent(target);
    const where = scope.workspace ? `${message.slice(0, -1)} in workspace ${scope.workspace}.` : message;
    throw new CurfewError(
      "NOT_FOUND",
      where,
      (!scope.isForeign && (await suggestTargets(db, target, scope.workspace))) || hint,
    );
  }
  const idsOf = (meaning: AgentRow[]): string => meaning.map(({ id }) => id).join();
  if (others.some((other) => idsOf(other) !== idsOf(found))) {
    throw ambiguous(
      `"${target}" has more than one meaning.`,
      `Write id:${target}, name:${target} or issue:${target}.`,
    );
  }
  const workspaces = unique(found.map(({ workspace }) => workspace));
  if (workspaces.length > 1) {
    throw ambiguous(
      `"${target}" is in several workspaces: ${workspaces.join(", ")}.`,
      "Choose one with --workspace.",
    );
  }
  return found;
}

export async function resolveOne(db: Reader, target: string, scope: Scope): Promise<AgentRow> {
  const [agent, ...others] = await resolveTarget(db, target, scope);
  if (agent && others.length === 0) return agent;
  throw ambiguous(`"${target}" stands for ${others.length + 1} agents.`, "Give one agent's name or id.");
}

/** The agents that a batch hibernated or paused, and that nothing has brought back or ended since. */
export function stoppedBy(db: Reader, batchId: string, wayBack: "wake" | "unpause"): Promise<AgentRow[]> {
  const isStill =
    wayBack === "wake"
      ? and(eq(agents.phase, "hibernated"), eq(agents.hibernatedInBatchId, batchId))
      : sql`${agents.gate} ->> 'batchId' = ${batchId}`;
  return db.select().from(agents).where(isStill).orderBy(agents.seq);
}

/** For filters: the id or name without its prefix, once it is known that some agent has had it. */
export async function requireKnownAgent(db: Reader, target: string): Promise<string> {
  const text = target.replace(/^(id|name):/, "");
  const [agent] = await db
    .select({ id: agents.id })
    .from(agents)
    .where(or(eq(agents.id, text), eq(agents.name, text)))
    .limit(1);
  if (!agent) throw unknownAgent(target);
  return text;
}
