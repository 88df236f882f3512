import { z } from "zod";
import { type JsonValue, OUTCOMES, type Outcome } from "@/db/types";
import { actor, channel, maybeText, next, texts, time, verb } from "./common";
import { spend } from "./spend";

const event = z
  .object({
    seq: z.int(),
    at: time,
    type: z.string().describe("A noun and a past tense, such as agent.terminated."),
    actor,
    channel,
    agentId: maybeText,
    agentName: maybeText,
    currentName: z.string().optional().describe("In a list: what the agent has been renamed to since."),
    hasNamesake: z.boolean().optional().describe("In a list: another agent, ended or not, has its name."),
    issue: z.string().optional().describe("In a list: the agent's issue."),
    comments: z
      .array(z.object({ by: z.string(), text: z.string() }))
      .optional()
      .describe("In a list, on an outcome: what the reviewers of its request wrote."),
    task: z
      .string()
      .optional()
      .describe("With `withTasks`, on an outcome: the agent's latest task. It is no part of the log."),
    spend: spend.optional().describe("In a list, on an outcome: what the agent had spent by then, if known."),
    workspace: maybeText,
    demo: z.boolean(),
    operationId: maybeText,
    verb: verb.nullable(),
    outcome: z.enum(OUTCOMES).nullable(),
    reason: maybeText,
    summary: z.string(),
    data: z.record(z.string(), z.unknown() as z.ZodType<JsonValue>),
    hash: z.string(),
  })
  .meta({ id: "Event" });

export const eventPage = z.object({ events: z.array(event), next });

export const integrity = z
  .object({
    ok: z.boolean(),
    events: z.int().describe("How many events were found whole."),
    firstBadSeq: z.int().nullable().describe("The first event that cannot be trusted."),
    problem: maybeText.describe("What is wrong with it."),
    checkedAt: time,
  })
  .meta({ id: "Integrity" });

const count = z.int().optional();
const counts = Object.fromEntries(OUTCOMES.map((outcome) => [outcome, count])) as Record<
  Outcome,
  typeof count
>;
const bucket = z.object({ start: time, ...counts });

/** Outcomes over time, and the values that History offers in its filters. */
export const overview = z.object({
  bucketMs: z.int(),
  buckets: z.array(bucket),
  truncated: z.boolean().describe("Only the latest 20,000 outcomes were counted."),
  agents: texts.describe("Those of the latest events. `GET /log/agents` searches them all."),
  actors: texts,
  workspaces: texts,
});

export const loggedAgents = z.object({
  agents: z.array(
    z.object({
      id: z.string(),
      name: z.string(),
      workspace: z.string(),
      issue: maybeText,
      createdAt: time,
      hasNamesake: z.boolean(),
    }),
  ),
  truncated: z.boolean().describe("More agents match than were returned."),
});

export const purged = z.object({
  texts: z.int().describe("Screens and handoffs."),
  messages: z.int(),
  tasks: z.int().describe("How many agents lost their task and open tasks."),
});

export type EventView = z.infer<typeof event>;
export type EventPage = z.infer<typeof eventPage>;
export type Integrity = z.infer<typeof integrity>;
export type Bucket = z.infer<typeof bucket>;
export type Overview = z.infer<typeof overview>;
export type LoggedAgents = z.infer<typeof loggedAgents>;
export type Purged = z.infer<typeof purged>;
