import { and, eq, gte, ilike, isNotNull, lt, notLike, or, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { events } from "@/db/schema";
import { OUTCOMES, VERBS } from "@/db/types";
import { plainText, queryFlag } from "@/lib/util/parse";
import { parseTime } from "./time";

function time(edge: "start" | "end"): z.ZodType<Date, string> {
  return z.string().transform((text, context) => {
    const parsed = parseTime(text, edge);
    if (parsed) return parsed;
    context.addIssue(
      `"${text}" is not a time that can be read one way only; write 2026-12-01, 7d or yesterday`,
    );
    return z.NEVER;
  });
}

const text = plainText(200).optional();

export const filterSchema = z.object({
  /** An id, or an exact name, which takes in every agent that has had it. */
  agent: text,
  operation: text,
  type: text,
  verb: z.enum(VERBS).optional(),
  outcome: z.enum(OUTCOMES).optional(),
  actor: text,
  workspace: text,
  since: time("start").optional(),
  until: time("end").optional(),
  search: text,
  /** Only the events that close an operation or record an outside death. */
  outcomesOnly: queryFlag,
  withoutSteps: queryFlag,
});

export type EventFilter = z.output<typeof filterSchema>;

export const actorName = sql<string>`${events.actor} ->> 'name'`;

function mentions(search: string): SQL | undefined {
  const pattern = `%${search.replace(/[\\%_]/g, "\\$&")}%`;
  const columns = [events.agentName, events.reason, events.summary, events.type];
  return or(...columns.map((column) => ilike(column, pattern)), sql`${actorName} ilike ${pattern}`);
}

export function matching(filter: EventFilter): SQL | undefined {
  const { agent, operation, type, verb, outcome, actor, workspace, since, until, search } = filter;
  return and(
    agent ? or(eq(events.agentId, agent), eq(events.agentName, agent)) : undefined,
    operation ? eq(events.operationId, operation) : undefined,
    type ? eq(events.type, type) : undefined,
    verb && eq(events.verb, verb),
    outcome && eq(events.outcome, outcome),
    actor ? eq(actorName, actor) : undefined,
    workspace ? eq(events.workspace, workspace) : undefined,
    since && gte(events.at, since),
    until && lt(events.at, until),
    search ? mentions(search) : undefined,
    filter.outcomesOnly ? isNotNull(events.outcome) : undefined,
    filter.withoutSteps ? notLike(events.type, "step.%") : undefined,
  );
}
