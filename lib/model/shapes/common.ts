import { z } from "zod";
import { BLOCKERS, CHANNELS, ESCALATIONS, HANDOFF_AUTHORS, OPERATION_STATUSES, VERBS } from "@/db/types";
import { type ErrorCode, HTTP_STATUS } from "@/lib/util/errors";

// What REST answers, and the source of the types that the server and its clients share.
// Shapes may gain fields, and enums may gain values.

export const time = z.iso.datetime();
export const maybeText = z.string().nullable();
export const texts = z.array(z.string());
export const verb = z.enum(VERBS);
export const channel = z.enum(CHANNELS);
export const next = maybeText.describe("The cursor of the next page, or null at the end.");

export const actor = z
  .object({
    type: z.enum(["person", "agent", "policy", "system", "schedule"]),
    id: z.string(),
    name: z.string(),
  })
  .meta({ id: "Actor" });

export const person = z.object({ id: z.string(), name: z.string() });

export const neverSignedIn = texts.describe(
  "The names of those whom it waits for, and who have never signed in.",
);

export const problem = z
  .object({ code: z.enum(Object.keys(HTTP_STATUS) as ErrorCode[]), message: z.string(), hint: z.string() })
  .meta({ id: "Error" });

export const process = z
  .object({
    pid: z.int(),
    name: z.string(),
    start: z.string().optional().describe("Tells this process from a later one with the same pid."),
    signal: maybeText.optional(),
    memoryBytes: z.number().optional(),
    ports: z.array(z.int()).optional(),
    reason: z.string().optional(),
  })
  .meta({ id: "Process" });

export const blocker = z.enum(BLOCKERS);

export const options = z.object({
  allowDirty: z.boolean(),
  stop: z.boolean(),
  escalate: z.boolean(),
  acceptLoss: z.boolean().optional(),
  containers: texts.optional(),
  issues: texts.optional(),
  fresh: z.boolean().optional(),
  conversation: z.string().optional(),
  continue: z.boolean().optional(),
  handoff: z.enum(HANDOFF_AUTHORS).optional(),
  afterTurn: z.boolean().optional(),
  at: time.optional().describe("When it was set to start."),
  round: z
    .array(z.object({ pid: z.int(), start: z.string() }))
    .optional()
    .describe("The processes of the loop's round that it waited for."),
  copiesFirst: z.boolean().optional().describe("Its work is copied out before it is stopped."),
  overLimit: texts.optional().describe("For a policy: the agents that were themselves over its limit."),
  escalationNeedsApproval: z
    .boolean()
    .optional()
    .describe("Turning into a force kill needs an approval of its own."),
  escalated: z.boolean().optional().describe("It turned into a force kill."),
  waived: z.array(blocker).optional().describe("What a person said to go on without."),
  askedBackend: z
    .boolean()
    .optional()
    .describe("A backend that names no processes was asked to stop the agent."),
});
export const escalation = z.enum(ESCALATIONS);
export const approvalKind = z.enum(["confirmation", "not-needed", "standing", "review", "override"]);

export const operationStatus = z.enum(OPERATION_STATUSES);
