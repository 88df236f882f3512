import { z } from "zod";
import { agent, work } from "./agents";
import {
  actor,
  approvalKind,
  channel,
  escalation,
  maybeText,
  neverSignedIn,
  next,
  options,
  person,
  problem,
  process,
  texts,
  time,
  verb,
} from "./common";

const status = z.enum([
  "awaiting-approval",
  "running",
  "blocked",
  "succeeded",
  "failed",
  "rejected",
  "expired",
  "cancelled",
  "superseded",
]);

const step = z
  .object({
    name: z.string(),
    status: z.enum(["pending", "running", "blocked", "succeeded", "skipped", "failed", "cancelled"]),
    startedAt: time.nullable(),
    endedAt: time.nullable(),
    detail: maybeText,
    blockedOn: z.enum(["work", "children", "answer", "readiness", "backend", "loss"]).optional(),
    needsPerson: z.boolean().optional().describe("False while the agent itself is seeing to the block."),
  })
  .meta({ id: "Step" });

const receipt = z
  .object({
    processes: z.array(process),
    survivors: z.array(process),
    spared: z.array(process),
    descendants: z
      .array(
        z.object({
          agentId: z.string(),
          name: z.string(),
          operationId: z.string(),
          status,
          processCount: z.int(),
          survivors: z.array(process),
        }),
      )
      .optional(),
    containers: z.array(z.object({ id: z.string(), name: z.string() })),
    containersStillStopped: z
      .array(z.object({ id: z.string(), name: z.string() }))
      .optional()
      .describe("For a wake or unpause: those that did not start again, which the next one tries too."),
    containment: maybeText,
    containmentDescription: maybeText.describe("What `containment` means, in a sentence."),
    rescueRef: maybeText,
    bundle: z.string().optional().describe("The git bundle that the snapshot was copied out in."),
    told: z.string().optional().describe("The other tool whose records were put right."),
    place: maybeText.optional().describe("What became of its container or machine."),
    handoff: z.object({ hash: z.string(), source: z.enum(["file", "reply"]), text: maybeText }).nullable(),
    screenHash: maybeText,
    warnings: texts,
  })
  .meta({ id: "Receipt" });

export const operation = z
  .object({
    id: z.string(),
    batchId: z.string(),
    requestId: maybeText,
    verb,
    agentId: z.string(),
    agentName: z.string(),
    workspace: z.string(),
    status,
    options,
    actor,
    channel,
    reason: maybeText,
    approval: z
      .object({
        kind: approvalKind,
        by: actor,
        reviewers: z.array(actor).optional(),
        reason: z.string().optional(),
      })
      .nullable(),
    steps: z.array(step),
    summary: maybeText,
    receipt: receipt.nullable().describe("Null until the operation has ended."),
    createdAt: time,
    endedAt: time.nullable(),
  })
  .meta({ id: "Operation" });

const spared = z.array(
  z.object({
    id: z.string(),
    name: z.string(),
    reason: z.string(),
    loss: z
      .string()
      .optional()
      .describe("For Pause all: what pausing it would destroy, where `acceptLoss` is all that it takes."),
  }),
);

export const impact = z
  .object({
    verb,
    agents: z.array(
      z.object({
        agent,
        named: z.boolean().describe("False for a descendant that the verb reaches."),
        refusal: problem.nullable(),
        needsReason: z.boolean(),
        processes: z.array(process),
        work,
        otherWork: z
          .array(z.object({ directory: z.string(), work, sharedWith: z.array(z.string()) }))
          .describe("Unfinished work where it was launched, or in a work tree that it has left."),
        risk: maybeText,
        unreachable: z.boolean(),
        containers: z.array(
          z.object({
            id: z.string(),
            name: z.string(),
            project: maybeText,
            standing: z.enum(["proven", "offered", "spared"]),
            reason: maybeText,
          }),
        ),
        containersUnchecked: z.boolean().describe("An engine did not answer, so `containers` may lack some."),
        loss: z
          .object({
            description: maybeText,
            takesWork: z.boolean(),
            copy: z.enum(["first", "after", "never"]),
          })
          .nullable(),
        sideEffect: maybeText.describe(
          "What the stop does to other agents, through the tool that manages this one.",
        ),
        pauseBy: z.enum(["freeze", "stop", "gate"]),
      }),
    ),
    spared,
    approval: z.object({ kind: approvalKind.nullable(), waitingFor: maybeText, neverSignedIn, escalation }),
  })
  .meta({ id: "Impact" });

export const oneOperation = z.object({ operation });
export const operationPage = z.object({ operations: z.array(operation), next });

export const batch = z
  .object({
    batchId: maybeText.describe("Null for a dry run, and where there was no agent to act on."),
    requestId: maybeText.describe("Null where nobody had to be asked."),
    operations: z.array(operation),
    repeated: texts.describe("The operations that an earlier request had already made."),
    spared: spared.optional().describe("For Stop all and Pause all."),
    impact: impact.optional().describe("Only for a dry run."),
  })
  .meta({ id: "Batch" });

export const request = z
  .object({
    id: z.string(),
    batchId: z.string(),
    status: z.enum(["pending", "approved", "rejected", "expired", "cancelled"]),
    verb,
    targets: z.array(
      z.object({ id: z.string(), name: z.string(), workspace: z.string(), runId: z.string() }),
    ),
    options,
    actor,
    channel,
    reason: maybeText,
    escalation,
    reviews: z.array(z.object({ by: person, approves: z.boolean(), comment: maybeText, at: time })),
    needs: z.array(z.object({ workspace: z.string(), missing: z.int(), from: z.array(person) })),
    waitingFor: maybeText,
    neverSignedIn,
    may: z
      .object({ review: z.boolean(), reject: z.boolean(), cancel: z.boolean(), override: z.boolean() })
      .describe("What the caller may do with it now."),
    overridden: z.boolean(),
    decidedBy: actor.nullable(),
    summary: maybeText,
    createdAt: time,
    expiresAt: time,
    decidedAt: time.nullable(),
  })
  .meta({ id: "Request" });
