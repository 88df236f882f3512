import { z } from "zod";
import { REQUEST_STATUSES } from "@/db/types";
import {
  actor,
  channel,
  escalation,
  maybeText,
  neverSignedIn,
  next,
  options,
  person,
  texts,
  time,
  verb,
} from "./common";
import { alert, spend } from "./spend";

const need = z.object({
  workspace: z.string(),
  missing: z.int().describe("How many more approvals it takes."),
  from: z.array(person).describe("The people who could still give one."),
});

export const request = z
  .object({
    id: z.string(),
    batchId: z.string(),
    status: z.enum(REQUEST_STATUSES),
    verb,
    targets: z.array(
      z.object({
        id: z.string(),
        name: z.string(),
        workspace: z.string(),
        runId: z.string(),
        hadEnded: z.boolean(),
        task: maybeText.describe("As it is now, like `spend` and `alerts`."),
        spend: spend.nullable(),
        alerts: z.array(alert),
      }),
    ),
    workspaces: texts.describe("Of the targets and their subtrees."),
    options,
    actor,
    channel,
    reason: maybeText,
    escalation,
    escalatesOperationId: maybeText.describe("The graceful kill that this would turn into force."),
    reviews: z.array(z.object({ by: person, approves: z.boolean(), comment: maybeText, at: time })),
    needs: z.array(need).describe("Empty once it is decided."),
    waitingFor: maybeText.describe("`needs` in words."),
    neverSignedIn,
    may: z
      .object({ review: z.boolean(), reject: z.boolean(), cancel: z.boolean(), override: z.boolean() })
      .describe("What the caller may do with it now."),
    whyNotReview: maybeText,
    overridden: z.boolean(),
    decidedBy: actor.nullable(),
    summary: maybeText,
    createdAt: time,
    expiresAt: time,
    decidedAt: time.nullable(),
  })
  .meta({ id: "Request" });

export const requestPage = z.object({ requests: z.array(request), next });

export type RequestTarget = RequestView["targets"][number];
export type Need = z.infer<typeof need>;
export type RequestView = z.infer<typeof request>;
export type RequestPage = z.infer<typeof requestPage>;
