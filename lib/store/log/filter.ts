import {
  and,
  eq,
  gte,
  inArray,
  isNotNull,
  lt,
  notLike,
  or,
  type SQL,
  type SQLWrapper,
  sql,
} from "drizzle-orm";
import { z } from "zod";
import { isAnyOf } from "@/db/bulk";
import type { Reader } from "@/db/database";
import { events, operations, requests } from "@/db/schema";
import { CHANNELS, OUTCOMES, VERBS } from "@/db/types";
import { LOG_VIEWS, type LogView } from "@/lib/model/log-views";
import { CurfewError } from "@/lib/util/errors";
import { foldCase } from "@/lib/util/fold-case";
import { plainText, queryFlag } from "@/lib/util/parse";
import { parseTime, whyNotATime } from "@/lib/util/time";
import { loadFleetGate } from "../gates";
import { renamedAgents } from "../names";
import { requireKnownAgent } from "../targets";

export function timeInput(edge: "start" | "end"): z.ZodType<Date, string> {
  return z.string().transform((text, context) => {
    const parsed = parseTime(text, edge);
    if (parsed) return parsed;
    context.addIssue(whyNotATime(text));
    return z.NEVER;
  });
}

const text = plainText(200).optional();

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
  since: timeInput("start").optional(),
  until: timeInput("end").optional(),
  search: text,
  /** Only the events that close an operation or record an outside death. */
  outcomesOnly: queryFlag,
  withoutSteps: queryFlag,
});

export type EventFilter = z.output<typeof filterSchema> & {
  /** The ids of renamed agents that `agent` and `search` mean. Some of their events hold another name. */
  renamed?: { agent: string[]; search: string[] };
};

export const actorName = sql<string>`${events.actor} ->> 'name'`;

/** Beyond ASCII, `lower` alone keeps "νικος" from "ΝΙΚΟΣ", and on some databases "i" from "İ". */
function lowerFor(typed: string): (text: SQLWrapper | string) => SQL {
  if (/^[ -~]*$/.test(typed)) return (text) => sql`lower(${text})`;
  return (text) => sql`replace(replace(lower(${text}), 'ς', 'σ'), ${"i\u0307"}, 'i')`;
}

function mentions(search: string): SQL | undefined {
  const pattern = `%${search.replace(/[\\%_]/g, "\\$&")}%`;
  const columns = [events.agentName, events.reason, events.summary, events.type, actorName];
  const lower = lowerFor(search);
  return or(...columns.map((column) => sql`${lower(column)} like ${lower(pattern)}`));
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

/** With `orAskedBy`, it also matches outcomes that they requested and someone else ended. */
function doneBy(actor: string, orAskedBy: boolean): SQL | undefined {
  const actors = [
    sql`${events.actor}`,
    ...(orAskedBy ? [sql`${events.data} -> 'requestedBy' -> 'actor'`] : []),
  ];
  const lower = lowerFor(actor);
  return or(
    ...actors.map(
      (who) => sql`(${lower(sql`${who} ->> 'name'`)} = ${lower(actor)} or ${who} ->> 'id' = ${actor})`,
    ),
  );
}

/** Refuses a mistyped filter, because an empty result would look like a clean record. */
export async function checkFilter(db: Reader, filter: EventFilter): Promise<EventFilter> {
  const { agent, request, since, until } = filter;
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
  return withRenamed(db, { ...filter, agent: agent && (await requireKnownAgent(db, agent)) });
}

export async function withRenamed(db: Reader, filter: EventFilter): Promise<EventFilter> {
  const { agent, search } = filter;
  const all = agent || search ? await renamedAgents(db) : [];
  const idsOf = (isMeant: (name: string) => boolean): string[] =>
    all.filter(({ name, formerNames }) => [name, ...formerNames].some(isMeant)).map(({ id }) => id);
  const renamed = {
    agent: idsOf((name) => name === agent),
    search: search ? idsOf((name) => foldCase(name).includes(foldCase(search))) : [],
  };
  return { ...filter, renamed };
}

function isAbout(ids: string[] = []): SQL | undefined {
  return ids.length > 0 ? isAnyOf(events.agentId, ids) : undefined;
}

export function matching(filter: EventFilter): SQL | undefined {
  const { agent, operation, type, verb, outcome, actor, workspace, since, until, search } = filter;
  return and(
    agent
      ? or(
          eq(events.agentId, agent),
          eq(events.agentName, agent),
          sql`${events.data} -> 'agents' ? ${agent}`,
          isAbout(filter.renamed?.agent),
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
    search ? or(mentions(search), isAbout(filter.renamed?.search)) : undefined,
    filter.outcomesOnly ? isNotNull(events.outcome) : undefined,
    filter.withoutSteps ? notLike(events.type, "step.%") : undefined,
  );
}
