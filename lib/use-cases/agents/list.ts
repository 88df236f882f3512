import { and, eq, gt, isNull, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { isAnyOf } from "@/db/bulk";
import { type AgentRow, agents } from "@/db/schema";
import { KINDS } from "@/db/types";
import { isBriefRun } from "@/lib/lifecycle/runs/exit";
import { presentAgents } from "@/lib/lifecycle/runs/present";
import { authorize } from "@/lib/model/authorize";
import type { AgentPage, AgentView } from "@/lib/model/shapes/agents";
import { matchesScope } from "@/lib/model/targets";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { unknownAgent } from "@/lib/store/agents";
import { idsInTreeOf } from "@/lib/store/owner";
import { resolveOne, type Scope } from "@/lib/store/targets";
import { keyBy } from "@/lib/util/collections";
import { cursor, label, pageSize, parseInput, plainText, queryFlag } from "@/lib/util/parse";
import { viewAgents, viewOneAgent } from "./view";

export const scopeSchema = z.object({ workspace: label.optional(), kind: z.enum(KINDS).optional() });

export const agentListSchema = scopeSchema.extend({
  all: queryFlag,
  mine: queryFlag.describe("Only those that the caller owns. For an agent: itself and those below it."),
  /** Also lists the agents that ended this many seconds ago or less, or that left processes running. */
  endedWithin: z.coerce.number().int().min(0).max(86_400).optional(),
  parentId: plainText(100).optional(),
  cursor,
  limit: pageSize(500),
});

/** An agent that calls sees only its own workspace. */
export function scopeFor(ctx: Context, scope: Scope): Scope {
  return { kind: scope.kind, workspace: ctx.workspace ?? scope.workspace };
}

/** Served from the cache where possible, since every open dashboard asks for this after every change. */
async function fleetRows(runtime: Runtime, endedWithin: number | undefined): Promise<AgentRow[]> {
  const present = await presentAgents(runtime);
  if (!endedWithin) return present.filter(({ endedAt }) => !endedAt);
  const endedLately = await runtime.db
    .select()
    .from(agents)
    .where(and(gt(agents.endedAt, new Date(Date.now() - endedWithin * 1000)), isNull(agents.dismissal)));
  const rows = [
    ...present.filter(({ endedAt, survivors }) => !endedAt || survivors > 0),
    ...endedLately.filter((agent) => agent.phase !== "exited" || !isBriefRun(runtime, agent)),
  ];
  return [...keyBy(rows, ({ id }) => id).values()].sort((a, b) => a.seq - b.seq);
}

/** The same condition, for rows in memory and for the database. */
async function ownFilter(ctx: Context): Promise<{ matches(agent: AgentRow): boolean; where: SQL }> {
  const { userId } = ctx;
  if (userId)
    return { matches: ({ owner }) => owner?.id === userId, where: eq(sql`${agents.owner} ->> 'id'`, userId) };
  const ids = await idsInTreeOf(ctx.runtime.db, ctx.actor.id);
  return { matches: ({ id }) => ids.includes(id), where: isAnyOf(agents.id, ids) };
}

export async function listAgents(ctx: Context, input: unknown): Promise<AgentPage> {
  authorize(ctx, "list agents");
  const { all, mine, endedWithin, parentId, cursor, limit, ...scope } = parseInput(agentListSchema, input);
  const { workspace, kind } = scopeFor(ctx, scope);
  const own = mine ? await ownFilter(ctx) : null;
  const isWanted = (agent: AgentRow): boolean =>
    matchesScope(agent, { workspace, kind }) &&
    (!parentId || agent.parentId === parentId) &&
    (!own || own.matches(agent)) &&
    agent.seq > (cursor ?? 0);
  const rows = all
    ? await ctx.runtime.db
        .select()
        .from(agents)
        .where(
          and(
            workspace ? eq(agents.workspace, workspace) : undefined,
            kind && eq(agents.kind, kind),
            parentId ? eq(agents.parentId, parentId) : undefined,
            own?.where,
            gt(agents.seq, cursor ?? 0),
          ),
        )
        .orderBy(agents.seq)
        .limit(limit + 1)
    : (await fleetRows(ctx.runtime, endedWithin)).filter(isWanted);
  const page = rows.slice(0, limit);
  return {
    agents: await viewAgents(ctx.runtime, page),
    next: rows.length > limit ? String(page.at(-1)?.seq) : null,
  };
}

export const findSchema = scopeSchema.extend({ target: plainText(300) });

export async function requireVisibleAgent(ctx: Context, target: string, scope: Scope): Promise<AgentRow> {
  const agent = await resolveOne(ctx.runtime.db, target, scopeFor(ctx, scope));
  if (ctx.workspace && agent.workspace !== ctx.workspace) throw unknownAgent(target);
  return agent;
}

export async function findAgent(ctx: Context, input: unknown): Promise<{ agent: AgentView }> {
  authorize(ctx, "list agents");
  const { target, ...scope } = parseInput(findSchema, input);
  return { agent: await viewOneAgent(ctx.runtime, await requireVisibleAgent(ctx, target, scope)) };
}
