import { and, eq, inArray, isNull, or, sql } from "drizzle-orm";
import { isAnyOf } from "@/db/bulk";
import type { Reader } from "@/db/database";
import { type AgentRow, agents } from "@/db/schema";
import type { Kind } from "@/db/types";
import { batched } from "@/lib/util/batched";
import { groupBy, unique } from "@/lib/util/collections";
import { CurfewError } from "@/lib/util/errors";
import { equalsIgnoringCase, foldCase } from "@/lib/util/fold-case";
import { findAgentById, unknownAgent } from "./agents";
import { suggestTargets } from "./suggest";

/** Narrows names and issues. An id means the same agent in any scope. */
export interface Scope {
  workspace?: string | undefined;
  kind?: Kind | undefined;
  /** The caller may not list this workspace, so gets no suggestions from it. */
  isForeign?: boolean;
}

function ambiguous(message: string, hint: string): CurfewError {
  return new CurfewError("INVALID_ARGUMENT", message, hint);
}

async function byId(db: Reader, id: string): Promise<AgentRow[]> {
  const agent = await findAgentById(db, id);
  return agent ? [agent] : [];
}

/** For each text: every agent that has had it as its name, and the agents not yet ended that have it as their issue. */
const candidatesFor = batched(async (db: Reader, texts: string[]): Promise<AgentRow[][]> => {
  // Beyond ASCII the database's `lower` depends on its locale, so those issues are all read and compared here.
  const folded = sql`array(select jsonb_array_elements_text(${JSON.stringify(texts.map(foldCase))}::text::jsonb))`;
  const isOfIssue = and(
    isNull(agents.endedAt),
    sql`(lower(${agents.issue} collate "C") = any(${folded}) or ${agents.issue} ~ '[^ -~]')`,
  );
  const rows = await db
    .select()
    .from(agents)
    .where(or(isAnyOf(agents.name, texts), isOfIssue))
    .orderBy(agents.seq);
  const [byName, byIssue] = [
    groupBy(rows, ({ name }) => name),
    groupBy(rows, ({ issue }) => issue && foldCase(issue)),
  ];
  return texts.map((text) => unique([...(byName.get(text) ?? []), ...(byIssue.get(foldCase(text)) ?? [])]));
});

/** The agent of that name that has not ended, or else the one that ended last. */
function byName(candidates: AgentRow[], name: string): AgentRow[] {
  const named = candidates.filter((agent) => agent.name === name);
  const found = named.filter(({ endedAt }) => !endedAt);
  if (found.length === 0) return named.sort((a, b) => Number(b.endedAt) - Number(a.endedAt)).slice(0, 1);
  // `--service` is how a service is told from a developer agent of the same name.
  const developers = found.filter(({ kind }) => kind === "developer");
  const isOneWorkspace = unique(found.map(({ workspace }) => workspace)).length === 1;
  // Otherwise a kill that is sent twice would end the developer agent, and then the service.
  if (
    isOneWorkspace &&
    developers.length === 0 &&
    named.some(({ kind, workspace }) => kind === "developer" && workspace === found[0]?.workspace)
  )
    throw ambiguous(
      `"${name}" is a service, and was a developer agent that has ended.`,
      "Add --service, or give an id.",
    );
  return isOneWorkspace && developers.length > 0 ? developers : found;
}

function byIssue(candidates: AgentRow[], issue: string): AgentRow[] {
  return candidates
    .filter((agent) => !agent.endedAt && equalsIgnoringCase(agent.issue, issue))
    .sort((a, b) => a.seq - b.seq);
}

async function matchesOf(db: Reader, target: string, scope: Scope): Promise<AgentRow[][]> {
  const [, prefix, rest = ""] = target.match(/^(id|name|issue):(.+)$/s) ?? [];
  if (prefix === "id") return [await byId(db, rest)];
  const { workspace, kind } = scope;
  const candidates = (await candidatesFor(db, prefix ? rest : target)).filter(
    (agent) => agent.workspace === (workspace ?? agent.workspace) && agent.kind === (kind ?? agent.kind),
  );
  if (prefix) return [(prefix === "name" ? byName : byIssue)(candidates, rest)];
  return [await byId(db, target), byName(candidates, target), byIssue(candidates, target)];
}

/** The agents that an id, an exact name or an issue id refers to. Prefixes and near matches never count. */
export async function resolveTarget(db: Reader, target: string, scope: Scope): Promise<AgentRow[]> {
  const [found, ...others] = (await matchesOf(db, target, scope)).filter((meaning) => meaning.length > 0);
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
      ? and(
          inArray(agents.phase, ["hibernated", "exited"]),
          isNull(agents.endedAt),
          eq(agents.hibernatedInBatchId, batchId),
        )
      : sql`${agents.gate} ->> 'batchId' = ${batchId}`;
  return db.select().from(agents).where(isStill).orderBy(agents.seq);
}

/** For filters: returns the id or name without its prefix, and throws if no agent has ever had it. */
export async function requireKnownAgent(db: Reader, target: string): Promise<string> {
  const text = target.replace(/^(id|name):/, "");
  const [agent] = await db
    .select({ id: agents.id })
    .from(agents)
    .where(or(eq(agents.id, text), eq(agents.name, text), sql`${agents.formerNames} ? ${text}`))
    .limit(1);
  if (!agent) throw unknownAgent(target);
  return text;
}
