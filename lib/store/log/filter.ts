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
import { z } from "zod";
import type { Reader } from "@/db/database";
import { events, operations, requests } from "@/db/schema";
import { CHANNELS, OUTCOMES, VERBS } from "@/db/types";
import { LOG_VIEWS, type LogView } from "@/lib/model/log-views";
import { CurfewError } from "@/lib/util/errors";
import { plainText, queryFlag } from "@/lib/util/parse";
import { parseTime, whyNotATime } from "@/lib/util/time";
import { isTimeZone, parseTimeIn } from "@/lib/util/zoned-time";
import { loadFleetGate } from "../gates";
import { renamedAgents } from "../names";
import { requireKnownAgent } from "../targets";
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
import { linksOfWord, type WordLinks } from "./word-links";

export function timeInput(edge: "start" | "end"): z.ZodType<Date, string> {
  return z.string().transform((text, context) => {
    const parsed = parseTime(text, edge);
    if (parsed) return parsed;
    context.addIssue(whyNotATime(text));
    return z.NEVER;
  });
}

const text = plainText(200).optional();

/** It stays text until its zone is known. */
const typedTime = z
  .string()
  .superRefine((typed, context) => {
    if (!parseTime(typed, "start")) context.addIssue(whyNotATime(typed));
  })
  .optional();

export const filterSchema = z.object({
  /** An id, or an exact name, which matches every agent that has had it. */
  agent: text,
  operation: text,
  /** A request's id, or a batch's. */
  request: text,
  view: z.enum(LOG_VIEWS).optional(),
  channel: z.enum(CHANNELS).optional(),
  type: text,
  verb: z.enum(VERBS).optional(),
  outcome: z.enum(OUTCOMES).optional(),
  actor: text,
  workspace: text,
  since: typedTime,
  until: typedTime,
  zone: plainText(100)
    .refine(isTimeZone, "is not a time zone; write one such as Europe/Berlin or UTC")
    .optional()
    .describe("The time zone in which `since` and `until` are read. By default, the server's."),
  search: text,
  /** Only the events that close an operation or record an outside death. */
  outcomesOnly: queryFlag,
  withoutSteps: queryFlag,
});

type AskedFilter = z.output<typeof filterSchema>;

export type EventFilter = Omit<AskedFilter, "since" | "until" | "zone"> & {
  since?: Date;
  until?: Date;
  /** The ids of renamed agents that `agent` means. Some of their events hold another name. */
  renamed?: string[];
  /** For each word of `search`. */
  links?: Map<string, WordLinks>;
};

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

async function isRequestOrBatch(db: Reader, id: string): Promise<boolean> {
  const found = [
    await db.select({ id: requests.id }).from(requests).where(eq(requests.id, id)),
    await db.select({ id: operations.id }).from(operations).where(eq(operations.batchId, id)).limit(1),
  ];
  if (found.flat().length > 0) return true;
  // A Pause all that found no agent has a batch without operations.
  return (await loadFleetGate(db))?.batchId === id;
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

/** Refuses a mistyped filter, because an empty result would look like a clean record. */
export async function checkFilter(db: Reader, { zone, ...asked }: AskedFilter): Promise<EventFilter> {
  const { request } = asked;
  const since = (asked.since && parseTimeIn(asked.since, "start", zone)) || undefined;
  const until = (asked.until && parseTimeIn(asked.until, "end", zone)) || undefined;
  if (since && until && since >= until)
    throw new CurfewError(
      "INVALID_ARGUMENT",
      `The span ends (${until.toISOString()}) before it begins (${since.toISOString()}).`,
      "Swap the two times.",
    );
  if (request && !(await isRequestOrBatch(db, request)))
    throw new CurfewError(
      "NOT_FOUND",
      `There is no request or batch "${request}".`,
      "Give its whole id; `curfew requests --all` lists them.",
    );
  const agent = asked.agent && (await requireKnownAgent(db, asked.agent));
  return withLinks(db, { ...asked, since, until, agent });
}

/** Looks up what the filter means in records outside the log. */
async function withLinks(db: Reader, filter: EventFilter): Promise<EventFilter> {
  const { agent, search } = filter;
  const all = agent || search ? await renamedAgents(db) : [];
  const renamed = all
    .filter(({ name, formerNames }) => [name, ...formerNames].some((one) => one === agent))
    .map(({ id }) => id);
  const links = new Map<string, WordLinks>();
  for (const word of wordsOf(search)) links.set(word, await linksOfWord(db, word, all));
  return { ...filter, renamed, links };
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
