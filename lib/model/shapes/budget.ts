import { z } from "zod";
import { maybeText } from "./common";

export const budget = z
  .object({
    unit: z.enum(["usd", "tokens"]),
    limit: z.number().positive().describe("Tokens of all four kinds count, cached ones too."),
  })
  .meta({ id: "Budget" });

export const agentBudget = z.object({
  ...budget.shape,
  used: z.number().nullable().describe("With the agents below it, ended ones too. Null where unknown."),
  source: z.enum(["agent", "policy"]).describe("Its own, or its workspace's for each agent."),
  isEnforced: z.boolean(),
  warning: maybeText.describe("Why it cannot be enforced, or only in part."),
});

export const overBudget = z.object({
  ...budget.shape,
  used: z.number(),
  source: z.enum(["agent", "policy", "day"]),
  holder: z
    .object({ id: z.string(), name: z.string() })
    .nullable()
    .describe("Whose budget it is: this agent's or an ancestor's. Null for the workspace's day."),
});

export type BudgetView = z.infer<typeof agentBudget>;
export type OverBudgetView = z.infer<typeof overBudget>;
