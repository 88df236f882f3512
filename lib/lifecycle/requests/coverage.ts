import { and, gt, isNotNull, isNull, or } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { type AgentRow, agents, type StandingRow, standingApprovals } from "@/db/schema";
import type { Verb } from "@/db/types";
import { verbsCoveredBy } from "@/lib/model/approval-rules";
import { isLive } from "@/lib/model/phases";
import { isSpared } from "@/lib/model/spared";
import type { Context } from "@/lib/runtime/runtime";
import { isOwn } from "@/lib/store/agents";
import { personBehind } from "@/lib/store/owner";

interface Coverage {
  uncovered: AgentRow[];
  /** Covered only because a person put them below the calling agent. The rules for the caller's owner still apply. */
  guests: AgentRow[];
  used: StandingRow[];
}

function holds({ actor }: Context, { holder, holderId }: StandingRow): boolean {
  if (holder === "agents") return actor.type === "agent";
  if (holder === "owners") return actor.type === "person";
  if (holder === "schedules") return actor.type === "schedule";
  return holder === "policies" ? actor.type === "policy" : holderId === actor.id;
}

/** Another tool may end more of its agents when it is told of a stop, and only that tool knows which. */
async function sharesToolWithOthers(db: Reader, { tool, owner }: AgentRow): Promise<boolean> {
  if (!tool?.id) return false;
  const managed = await db
    .select()
    .from(agents)
    .where(and(isNull(agents.endedAt), isNotNull(agents.tool)));
  return managed.some(
    (other) =>
      isLive(other) && other.tool?.name === tool.name && (other.owner?.id !== owner?.id || isSpared(other)),
  );
}

/** Which agents the caller's standing approvals leave uncovered, and which of them covered the rest. */
export async function coverageOf(
  db: Reader,
  ctx: Context,
  verb: Verb,
  reached: AgentRow[],
): Promise<Coverage> {
  const { actor } = ctx;
  const { expiresAt } = standingApprovals;
  const inForce = await db
    .select()
    .from(standingApprovals)
    .where(or(isNull(expiresAt), gt(expiresAt, ctx.runtime.clock.now())));
  const held = inForce.filter(
    (standing) => holds(ctx, standing) && verbsCoveredBy(standing.verbs).includes(verb),
  );
  const person = held.length > 0 ? await personBehind(db, ctx) : null;
  const isAnothers = ({ owner }: AgentRow): boolean => owner?.id !== person?.id;

  async function covers({ holder }: StandingRow, agent: AgentRow): Promise<boolean> {
    if (holder === "owners")
      return !isAnothers(agent) && !isSpared(agent) && !(await sharesToolWithOthers(db, agent));
    if (holder === "person" && isAnothers(agent)) return false;
    return isOwn(db, actor, agent);
  }

  async function coverFor(agent: AgentRow): Promise<StandingRow | undefined> {
    const liftsPersonsGate =
      verb === "unpause" && agent.gate?.by.type === "person" && actor.type !== "person";
    if (liftsPersonsGate || (ctx.workspace && ctx.workspace !== agent.workspace)) return undefined;
    const inScope = held.filter(({ workspace }) => workspace === null || workspace === agent.workspace);
    const broad = inScope.find(({ ownOnly }) => !ownOnly);
    if (broad) return broad;
    for (const standing of inScope) if (await covers(standing, agent)) return standing;
    return undefined;
  }

  const [uncovered, guests]: [AgentRow[], AgentRow[]] = [[], []];
  const used = new Set<StandingRow>();
  for (const agent of reached) {
    const cover = await coverFor(agent);
    if (cover) used.add(cover);
    else uncovered.push(agent);
    const isBelowCaller = cover?.ownOnly && actor.type === "agent" && agent.id !== actor.id;
    if (isBelowCaller && (isAnothers(agent) || isSpared(agent))) guests.push(agent);
  }
  return { uncovered, guests, used: [...used] };
}
