import { z } from "zod";
import type { Budget } from "@/db/types";
import { limitProblem, parseBudget } from "@/lib/model/budget";

/** As a person types it, or as an answer gives it. */
export const budgetInput = z
  .union(
    [z.string().max(100), z.number(), z.object({ unit: z.enum(["usd", "tokens"]), limit: z.number() })],
    'must be dollars or tokens, such as $5, 5usd or "2M tokens"',
  )
  .transform((given, { addIssue }): Budget => {
    const read = typeof given === "object" ? (limitProblem(given) ?? given) : parseBudget(String(given));
    if (typeof read !== "string") return read;
    addIssue(read);
    return z.NEVER;
  })
  .describe('Such as $5, 5usd or "2M tokens". It covers the agent and those below it.');
