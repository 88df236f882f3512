import { z } from "zod";
import { unadopted } from "./backends";
import {
  actor,
  approvalKind,
  blocker,
  channel,
  maybeText,
  next,
  operationStatus,
  options,
  process,
  texts,
  time,
  verb,
} from "./common";
import { impact, sparedAgent } from "./impact";
import { spend } from "./spend";

const step = z
  .object({
    name: z.string(),
    status: z.enum(["pending", "running", "blocked", "succeeded", "skipped", "failed", "cancelled"]),
    startedAt: time.nullable(),
    endedAt: time.nullable(),
    detail: maybeText,
    blockedOn: blocker.optional(),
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
          status: operationStatus,
          processCount: z.int(),
          survivors: z.array(process),
        }),
      )
      .optional(),
    containers: z.array(z.object({ id: z.string(), name: z.string() })),
    containersUnchecked: z
      .boolean()
      .optional()
      .describe("An engine did not answer, so containers of its own may still run."),
    containersStillStopped: z
      .array(z.object({ id: z.string(), name: z.string() }))
      .optional()
      .describe("For a wake or unpause: those that did not start again, which the next one tries too."),
    containment: maybeText,
    containmentDescription: maybeText.describe("What `containment` means, in a sentence."),
    rescueRef: maybeText,
    repository: maybeText.describe("The work tree that holds `rescueRef`."),
    bundle: z.string().optional().describe("The git bundle that the snapshot was copied out in."),
    rescueRefs: z
      .array(
        z.object({
          repository: z.string(),
          mainTree: z.string().optional(),
          ref: z.string(),
          commit: z.string(),
        }),
      )
      .optional()
      .describe("Every ref of the snapshot, where the agent worked, with the commit that it was given."),
    rescuePrunedAt: time.optional().describe("When the snapshot was removed."),
    told: z.string().optional().describe("The other tool whose records were put right."),
    place: maybeText.optional().describe("What became of its container or machine."),
    handoff: z
      .object({
        hash: z.string(),
        source: z.enum(["file", "reply", "transcript"]),
        by: z.enum(["agent", "curfew"]).describe("Who wrote it."),
        text: maybeText,
      })
      .nullable(),
    question: z
      .object({ hash: z.string(), isDeclined: z.boolean(), text: maybeText })
      .optional()
      .describe("The last question on its screen. One that could not be declined went unanswered."),
    wasMidTurn: z.boolean().optional().describe("It had not finished its turn."),
    usedSharedServer: z
      .boolean()
      .optional()
      .describe(
        "Its CLI ran its turns in a server that it shares with other sessions, which was left alone.",
      ),
    hadDraft: z.boolean().optional().describe("Its input box held unsent text, which is in the handoff."),
    screenHash: maybeText,
    spend: spend.nullable().describe("What the agent had spent by then. Null where nothing is known."),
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
    demo: z.boolean(),
    status: operationStatus,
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
        standingIds: texts.optional(),
      })
      .nullable(),
    steps: z.array(step),
    summary: maybeText,
    receipt: receipt.nullable().describe("Null until the operation has ended."),
    createdAt: time,
    endedAt: time.nullable(),
  })
  .meta({ id: "Operation" });

export const oneOperation = z.object({ operation });
export const operationPage = z.object({ operations: z.array(operation), next });

export const batch = z
  .object({
    batchId: maybeText.describe("Null for a dry run, and where there was no agent to act on."),
    requestId: maybeText.describe("Null where nobody had to be asked."),
    operations: z.array(operation),
    repeated: texts.describe("The operations that an earlier request had already made."),
    spared: z.array(sparedAgent).optional().describe("For Stop all and Pause all."),
    unadopted: unadopted.optional(),
    impact: impact.optional().describe("Only for a dry run."),
  })
  .meta({ id: "Batch" });

export type ReceiptView = z.infer<typeof receipt>;
export type OperationView = z.infer<typeof operation>;
export type OperationPage = z.infer<typeof operationPage>;
export type BatchView = z.infer<typeof batch>;
