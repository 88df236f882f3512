import { and, gt, lte, max, or, sql } from "drizzle-orm";
import type { Reader } from "@/db/database";
import { type AgentRow, agents, reviews } from "@/db/schema";
import { foldCase } from "@/lib/util/fold-case";
import { contains } from "./searched";

/** Where a searched word is found outside the log, in what History shows beside an event. */
export interface WordLinks {
  /** Ids of agents that have it in their issue, or in a name from before or after a renaming. */
  agents: string[];
  /** Ids of agents that have it in their task. Only outcomes show a task. */
  tasks: string[];
  /** Ids of requests that have it in a reviewer's comment. Only outcomes show those. */
  requests: string[];
}

/** No query reads more agents than this, so none holds the database for long. */
const AGENTS_PER_QUERY = 2000;

export async function linksOfWord(
  db: Reader,
  word: string,
  renamed: Pick<AgentRow, "id" | "name" | "formerNames">[],
): Promise<WordLinks> {
  const commented = await db
    .selectDistinct({ id: reviews.requestId })
    .from(reviews)
    .where(contains(reviews.comment, word));
  const links: WordLinks = {
    agents: renamed
      .filter(({ name, formerNames }) =>
        [name, ...formerNames].some((one) => foldCase(one).includes(foldCase(word))),
      )
      .map(({ id }) => id),
    tasks: [],
    requests: commented.map(({ id }) => id),
  };
  const inIssue = contains(agents.issue, word);
  const inTask = contains(sql`coalesce(${agents.task}, ${agents.askedTask})`, word);
  const [last] = await db.select({ seq: max(agents.seq) }).from(agents);
  for (let after = 0; after < (last?.seq ?? 0); after += AGENTS_PER_QUERY) {
    const found = await db
      .select({ id: agents.id, isInIssue: sql<boolean | null>`${inIssue}` })
      .from(agents)
      .where(and(gt(agents.seq, after), lte(agents.seq, after + AGENTS_PER_QUERY), or(inIssue, inTask)));
    for (const { id, isInIssue } of found) links[isInIssue ? "agents" : "tasks"].push(id);
  }
  return links;
}
