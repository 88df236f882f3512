import { eq } from "drizzle-orm";
import { z } from "zod";
import type { Reader } from "@/db/database";
import { operations, requests } from "@/db/schema";
import { CHANNELS, OUTCOMES, VERBS } from "@/db/types";
import { LOG_VIEWS } from "@/lib/model/log-views";
import { CurfewError } from "@/lib/util/errors";
import { plainText, queryFlag } from "@/lib/util/parse";
import { parseTime, whyNotATime } from "@/lib/util/time";
import { isTimeZone, parseTimeIn } from "@/lib/util/zoned-time";
import { loadFleetGate } from "../gates";
import { renamedAgents } from "../names";
import { requireKnownAgent } from "../targets";
import { wordsOf } from "./searched";
import { linksOfWord, type WordLinks } from "./word-links";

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

async function isRequestOrBatch(db: Reader, id: string): Promise<boolean> {
  const found = [
    await db.select({ id: requests.id }).from(requests).where(eq(requests.id, id)),
    await db.select({ id: operations.id }).from(operations).where(eq(operations.batchId, id)).limit(1),
  ];
  if (found.flat().length > 0) return true;
  // A Pause all that found no agent has a batch without operations.
  return (await loadFleetGate(db))?.batchId === id;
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
