// A checked filter as SQL.

import {
  and,
  eq,
  gte,
  inArray,
  isNotNull,
  like,
  lt,
  notLike,
  or,
  type SQL,
  type SQLWrapper,
  sql,
} from "drizzle-orm";
import { events, operations } from "@/db/schema";
import type { LogView } from "@/lib/model/log-views";
import type { EventFilter } from "./filter";
import {
  approvers,
  contains,
  looksLikeId,
  looksLikeIdTag,
  lowerFor,
  searchedIds,
  searchedText,
  wordsOf,
} from "./searched";
import type { WordLinks } from "./word-links";

export const actorName = sql<string>`${events.actor} ->> 'name'`;

/** A subquery is hashed, and a common word may be linked to thousands of ids. */
function isAmong(id: SQLWrapper, ids: string[] = []): SQL | undefined {
  if (ids.length === 0) return undefined;
  return sql`${id} in (select jsonb_array_elements_text(${JSON.stringify(ids)}::text::jsonb))`;
}

function mentions(word: string, links: WordLinks | undefined): SQL | undefined {
  const besideOutcome = or(
    isAmong(events.agentId, links?.tasks),
    isAmong(sql`${events.data} ->> 'requestId'`, links?.requests),
  );
  return or(
    contains(searchedText, word),
    looksLikeId(word) ? contains(searchedIds, word) : undefined,
    looksLikeIdTag(word) ? like(events.agentId, `%${word.toLowerCase()}`) : undefined,
    isAmong(events.agentId, links?.agents),
    besideOutcome && and(isNotNull(events.outcome), besideOutcome),
  );
}

const VIEWS: Record<LogView, SQL | undefined> = {
  spawns: inArray(events.type, ["agent.spawned", "agent.adopted"]),
  cycles: inArray(events.type, ["agent.hibernated", "agent.woken"]),
  decisions: or(
    inArray(
      events.type,
      ["reviewed", "approved", "overridden", "rejected", "expired", "cancelled"].map(
        (end) => `request.${end}`,
      ),
    ),
    // These two are decisions without a request.
    and(
      eq(events.type, "operation.approved"),
      sql`${events.data} -> 'approval' ->> 'kind' in ('confirmation', 'standing')`,
    ),
  ),
};

/** No event is in two views. */
export const viewOfEvent = sql<LogView | null>`case ${sql.join(
  Object.entries(VIEWS).map(([view, condition]) => sql`when ${condition} then ${view}::text`),
  sql` `,
)} end`;

function under(id: string): SQL | undefined {
  const ofBatch = sql`(select ${operations.id} from ${operations} where ${operations.batchId} = ${id})`;
  return or(
    sql`${events.operationId} in ${ofBatch}`,
    sql`${id} in (${events.data} ->> 'requestId', ${events.data} ->> 'batchId')`,
  );
}

/** Among outcomes, it also matches those that they asked for or approved, and someone else ended. */
function doneBy(actor: string, outcomesOnly: boolean): SQL | undefined {
  const lower = lowerFor(actor);
  const isThem = (who: SQLWrapper): SQL =>
    sql`(${lower(sql`${who} ->> 'name'`)} = ${lower(actor)} or ${who} ->> 'id' = ${actor})`;
  if (!outcomesOnly) return isThem(events.actor);
  return or(
    isThem(events.actor),
    isThem(sql`${events.data} -> 'requestedBy' -> 'actor'`),
    sql`exists (select from jsonb_array_elements(${approvers}) as person where ${isThem(sql`person`)})`,
  );
}

export function matching(filter: EventFilter): SQL | undefined {
  const { agent, operation, type, verb, outcome, actor, workspace, since, until, search } = filter;
  return and(
    agent
      ? or(
          eq(events.agentId, agent),
          eq(events.agentName, agent),
          sql`${events.data} -> 'agents' ? ${agent}`,
          isAmong(events.agentId, filter.renamed),
        )
      : undefined,
    operation ? eq(events.operationId, operation) : undefined,
    filter.request ? under(filter.request) : undefined,
    filter.view && VIEWS[filter.view],
    filter.channel && eq(events.channel, filter.channel),
    type ? eq(events.type, type) : undefined,
    verb && eq(events.verb, verb),
    outcome && eq(events.outcome, outcome),
    actor ? doneBy(actor, filter.outcomesOnly) : undefined,
    workspace
      ? or(eq(events.workspace, workspace), sql`${events.data} -> 'workspaces' ? ${workspace}`)
      : undefined,
    since && gte(events.at, since),
    until && lt(events.at, until),
    ...wordsOf(search).map((word) => mentions(word, filter.links?.get(word))),
    filter.outcomesOnly ? isNotNull(events.outcome) : undefined,
    filter.withoutSteps ? notLike(events.type, "step.%") : undefined,
  );
}
