import { and, desc, or, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { agents } from "@/db/schema";
import { authorize } from "@/lib/model/authorize";
import type { LoggedAgents } from "@/lib/model/shapes/log";
import type { Context } from "@/lib/runtime/runtime";
import { sharedNames } from "@/lib/store/log/namesakes";
import { contains, looksLikeId, looksLikeIdTag, wordsOf } from "@/lib/store/log/searched";
import { pageSize, parseInput, plainText } from "@/lib/util/parse";

export const loggedAgentsSchema = z.object({
  search: plainText(200)
    .default("")
    .describe("Words from a name, a former name, a workspace, an issue or an id."),
  limit: pageSize(50),
});

function mentions(word: string): SQL | undefined {
  const { id, name, workspace, issue, formerNames } = agents;
  const former = sql`(select string_agg(former, chr(10)) from jsonb_array_elements_text(${formerNames}) as former)`;
  return or(
    contains(sql`concat_ws(chr(10), ${name}, ${workspace}, ${issue}, ${former})`, word),
    looksLikeId(word) || looksLikeIdTag(word) ? contains(id, word) : undefined,
  );
}

/** Searches every agent that there has ever been. An exact name comes first, and then the newest. */
export async function findLoggedAgents(ctx: Context, input: unknown): Promise<LoggedAgents> {
  authorize(ctx, "read the log");
  const { db } = ctx.runtime;
  const { search, limit } = parseInput(loggedAgentsSchema, input);
  const { id, name, workspace, issue, createdAt } = agents;
  const found = await db
    .select({ id, name, workspace, issue, createdAt })
    .from(agents)
    .where(and(...wordsOf(search).map(mentions)))
    .orderBy(...(search ? [desc(sql`lower(${name}) = lower(${search.trim()})`)] : []), desc(agents.seq))
    .limit(limit + 1);
  const shared = await sharedNames(
    db,
    found.map(({ name }) => name),
  );
  return {
    agents: found.slice(0, limit).map((agent) => ({
      ...agent,
      createdAt: agent.createdAt.toISOString(),
      hasNamesake: shared.has(agent.name),
    })),
    truncated: found.length > limit,
  };
}
