import { z } from "zod";
import {
  NOTICE_TOPICS,
  POLICY_NAMES,
  ROLES,
  STANDING_HOLDERS,
  TEMPLATE_CHOICES,
  WEBHOOK_FORMATS,
} from "@/db/types";
import { actor, maybeText, texts, time, verb } from "./common";

export const role = z.enum(ROLES);

export const user = z
  .object({
    id: z.string(),
    name: z.string(),
    role,
    email: maybeText,
    signsInWith: z.array(z.enum(["password", "sso"])),
    createdAt: time,
  })
  .meta({ id: "User" });

export const invitation = z.object({ url: z.string(), expiresAt: time });

export const token = z
  .object({
    id: z.string(),
    label: maybeText,
    userId: z.string(),
    userName: z.string(),
    createdAt: time,
    expiresAt: time.nullable(),
    lastUsedAt: time.nullable(),
  })
  .meta({ id: "Token" });

export const template = z
  .object({
    name: z.string(),
    description: maybeText,
    command: z.string(),
    directory: maybeText,
    backend: maybeText,
    harness: maybeText,
    variables: texts,
    openToAgents: z.boolean(),
    operatorChoices: z.array(z.enum(TEMPLATE_CHOICES)),
  })
  .meta({ id: "Template" });

export const policies = z
  .partialRecord(z.enum(POLICY_NAMES), z.number())
  .describe("The limit of each that is on, in milliseconds, bytes or agents.");

export const workspace = z
  .object({
    name: z.string(),
    managers: texts,
    policies,
    rules: z.record(
      verb,
      z.object({
        quorum: z.int(),
        approvers: texts,
        timeLimitMs: z.int().nullable(),
        problem: maybeText,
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
  })
  .meta({ id: "StandingApproval" });

export const webhook = z
  .object({
    id: z.string(),
    host: z.string(),
    format: z.enum(WEBHOOK_FORMATS),
    topics: z.array(z.enum(NOTICE_TOPICS)),
    pending: z.int(),
    lastAttempt: z.object({ at: time, failure: maybeText }).nullable(),
  })
  .meta({ id: "Webhook" });
