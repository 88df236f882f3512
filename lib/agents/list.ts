import { and, eq, gt, isNull, or } from "drizzle-orm";
import { z } from "zod";
import { type AgentRow, agents } from "@/db/schema";
import { KINDS } from "@/db/types";
import { authorize } from "@/lib/auth/authorize";
import type { Context } from "@/lib/runtime/runtime";
import { cursor, label, pageSize, parseInput, plainText, queryFlag } from "@/lib/util/parse";
import { unknownAgent } from "./store";
import { resolveOne, type Scope } from "./targets";
import { type AgentView, viewAgents, viewOneAgent } from "./view";

export interface AgentPage {
  agents: AgentView[];
  next: string | null;
}

export const scopeSchema = z.object({ workspace: label.optional(), kind: z.enum(KINDS).optional() });

export const agentListSchema = scopeSchema.extend({
  all: queryFlag,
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

export async function listAgents(ctx: Context, input: unknown): Promise<AgentPage> {
  authorize(ctx, "list agents");
  const { all, endedWithin, parentId, cursor, limit, ...scope } = parseInput(agentListSchema, input);
  const { workspace, kind } = scopeFor(ctx, scope);
  const endedLately = endedWithin
    ? or(gt(agents.endedAt, new Date(Date.now() - endedWithin * 1000)), gt(agents.survivors, 0))
    : undefined;
  const rows = await ctx.runtime.db
    .select()
    .from(agents)
    .where(
      and(
        all ? undefined : or(isNull(agents.endedAt), endedLately),
        workspace ? eq(agents.workspace, workspace) : undefined,
        kind && eq(agents.kind, kind),
        parentId ? eq(agents.parentId, parentId) : undefined,
        cursor ? gt(agents.seq, cursor) : undefined,
      ),
    )
    .orderBy(agents.seq)
    .limit(limit + 1);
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
