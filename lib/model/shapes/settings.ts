import { z } from "zod";
import { LOOP_ACTIONS, NOTICE_TOPICS, STANDING_HOLDERS, TEMPLATE_CHOICES, WEBHOOK_FORMATS } from "@/db/types";
import { budget } from "./budget";
import { actor, maybeText, texts, time, verb } from "./common";

export const template = z
  .object({
    name: z.string(),
    description: maybeText,
    command: z.string(),
    directory: maybeText,
    backend: maybeText,
    harness: maybeText,
    variables: texts,
    missingVariables: texts.describe("Those of its variables that the server does not have."),
    openToAgents: z.boolean(),
    operatorChoices: z.array(z.enum(TEMPLATE_CHOICES)),
    budget: budget.nullable().describe("For each agent that is started from it."),
  })
  .meta({ id: "Template" });

export const policies = z
  .object({
    idle: z.number(),
    unresponsive: z.number(),
    memory: z.number(),
    "run-time": z.number(),
    cap: z.number(),
    budget,
    "daily-budget": budget,
    looping: z.enum(LOOP_ACTIONS),
  })
  .partial()
  .describe("The limit of each that is on. A number is in milliseconds, bytes or agents.");

export const workspace = z
  .object({
    name: z.string(),
    managers: texts.describe("User ids."),
    policies,
    rules: z.record(
      verb,
      z.object({
        quorum: z.int(),
        approvers: texts,
        timeLimitMs: z.int().nullable(),
        problem: maybeText.describe("Why the rule can no longer be met as written."),
        warning: maybeText,
      }),
    ),
  })
  .meta({ id: "Workspace" });

export const standingApproval = z
  .object({
    id: z.string(),
    holder: z.enum(STANDING_HOLDERS),
    holderId: maybeText,
    holderName: maybeText,
    verbs: z.array(verb),
    workspace: maybeText,
    ownOnly: z.boolean(),
    reason: z.string(),
    grantedBy: actor,
    createdAt: time,
    expiresAt: time.nullable(),
    expired: z.boolean().describe("It no longer covers anything."),
  })
  .meta({ id: "StandingApproval" });

export const webhook = z
  .object({
    id: z.string(),
    host: z.string().describe("The rest of its address is often a secret, and is never shown again."),
    format: z.enum(WEBHOOK_FORMATS),
    topics: z.array(z.enum(NOTICE_TOPICS)),
    pending: z.int().describe("Notices that are yet to be delivered."),
    lastAttempt: z.object({ at: time, failure: maybeText }).nullable(),
  })
  .meta({ id: "Webhook" });

/** What a policy would do if it were on now. */
export const policyPreview = z.object({
  limit: z
    .union([z.number(), budget, z.enum(LOOP_ACTIONS)])
    .describe("A number is in milliseconds, bytes or agents."),
  summary: z.string(),
  agents: z.array(
    z.object({ id: z.string(), name: z.string(), why: z.string(), exemption: maybeText, children: texts }),
  ),
});

export const ownAgents = z.object({ enabled: z.boolean() });

export type TemplateView = z.infer<typeof template>;
export type WorkspaceView = z.infer<typeof workspace>;
export type StandingView = z.infer<typeof standingApproval>;
export type WebhookView = z.infer<typeof webhook>;
export type PolicyPreview = z.infer<typeof policyPreview>;
export type OwnAgentsSwitch = z.infer<typeof ownAgents>;
