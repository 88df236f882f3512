import { z } from "zod";
import { SPEND_GROUPS } from "../spend-groups";
import { maybeText, time } from "./common";

const tokens = z.int().nullable().describe("Null where only a cost is known.");

export const spend = z
  .object({
    inputTokens: tokens.describe("Without those that were read from or written to the cache."),
    outputTokens: tokens,
    cacheReadTokens: tokens,
    cacheWriteTokens: tokens,
    costUsd: z.number().nullable().describe("At list prices, not a bill. Null where no price is known."),
    costUsdPerHour: z.number().nullable().describe("Over the last five minutes."),
    isEstimate: z.boolean().describe("A model was priced like the newest of its family, or had no price."),
  })
  .meta({ id: "Spend" });

const ALERT_KINDS = ["looping", "rate-limited", "failing", "over-budget"] as const;

export const alert = z
  .object({
    kind: z.enum(ALERT_KINDS),
    detail: z.string().describe("The evidence, in a sentence."),
    since: time,
    until: time.nullable().describe("When it is expected to end, where that is known."),
  })
  .meta({ id: "Alert" });

export const planWindow = z.object({
  usedPercent: z.number(),
  minutes: z.int().nullable().describe("How long the window is."),
  resetsAt: time.nullable(),
});

export const subagent = z.object({ name: z.string(), isWorking: z.boolean(), isLooping: z.boolean() });

export const spendReport = z.object({
  since: time,
  timeZone: z.string().describe("The server's, in which days begin."),
  by: z.enum([...SPEND_GROUPS, "hour", "quarter"]).describe("A quarter is of an hour."),
  total: spend.nullable(),
  groups: z
    .array(
      z.object({
        key: maybeText.describe(
          "An agent's id, an issue, a workspace, a model, a date or a time. Null for none.",
        ),
        name: z.string(),
        spend,
      }),
    )
    .describe("Times in order, and anything else with the dearest first."),
});

const said = { at: time, text: z.string() };

export const conversationItem = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("prompt"), ...said, isFromCurfew: z.boolean() }),
  z.object({ kind: z.literal("reply"), ...said }),
  z.object({ kind: z.literal("error"), ...said }),
  z.object({
    kind: z.literal("call"),
    ...said,
    tool: z.string(),
    result: maybeText.describe("Shortened. Null while it runs."),
    isError: z.boolean(),
    count: z.int().describe("How many times in a row it was made with the same result."),
  }),
]);

export const conversation = z.object({
  items: z.array(conversationItem).describe("Oldest first."),
  hasEarlier: z.boolean(),
  unavailable: maybeText.describe("Why there is nothing to read, if so."),
});

export type Spend = z.infer<typeof spend>;
export type Alert = z.infer<typeof alert>;
export type PlanWindowView = z.infer<typeof planWindow>;
export type SubagentView = z.infer<typeof subagent>;
export type SpendReport = z.infer<typeof spendReport>;
export type ConversationItem = z.infer<typeof conversationItem>;
export type ConversationView = z.infer<typeof conversation>;
