import { z } from "zod";
import type { Reader } from "@/db/database";
import type { AgentRow } from "@/db/schema";
import { HANDOFF_AUTHORS, VERBS, type Verb } from "@/db/types";
import { bringsBack } from "@/lib/model/phases";
import type { Context } from "@/lib/runtime/runtime";
import { resolveTargets, stoppedBy } from "@/lib/store/targets";
import { scopeSchema } from "@/lib/use-cases/agents/list";
import { keyBy, unique } from "@/lib/util/collections";
import { lifetime } from "@/lib/util/duration";
import { CurfewError } from "@/lib/util/errors";
import { LIMITS } from "@/lib/util/limits";
import { label, plainText, reasonText } from "@/lib/util/parse";

const { workspace, kind } = scopeSchema.shape;
const orAbsent = <Value>(value: Value | null | undefined): Value | undefined => value ?? undefined;

export const verbInputSchema = z
  .object({
    verb: z.enum(VERBS),
    targets: z
      .array(plainText(300).min(1, "must not be empty"))
      .min(1, "name at least one agent")
      .max(LIMITS.targets, `name at most ${LIMITS.targets} at once`),
    workspace: workspace.nullable().transform(orAbsent),
    kind: kind.nullable().transform(orAbsent),
    reason: reasonText,
    // Strict, because a misspelt `dryRun` would otherwise kill.
    options: z
      .strictObject({
        allowDirty: z.boolean().default(false),
        stop: z.boolean().default(false),
        escalate: z.boolean().default(true),
        fresh: z.boolean().optional(),
        conversation: z
          .string()
          .regex(/^\w[\w-]{0,199}$/, "must be a conversation's id")
          .optional(),
        issues: z
          .array(label)
          .max(100)
          .optional()
          .describe("For a pause: gate these issues too. An issue that is a target is gated anyway."),
        containers: z
          .array(z.string().regex(/^[0-9a-f]{64}$/, "must be a container's whole id"))
          .max(1000)
          .optional()
          .describe("Containers that the preview offers, to be stopped too."),
        acceptLoss: z
          .boolean()
          .optional()
          .describe("Go ahead where a disk is destroyed and nothing can be copied out."),
        handoff: z
          .enum(HANDOFF_AUTHORS)
          .optional()
          .describe("Who writes the handoff. By default a kill asks the agent, and a hibernate does not."),
        afterTurn: z.boolean().optional().describe("Wait for the end of the turn, or of a loop's round."),
        continue: z
          .boolean()
          .optional()
          .describe("For a wake: tell an agent that had not finished its turn to carry on."),
        untilReset: z
          .boolean()
          .optional()
          .describe("For a hibernate: also set a wake, with `continue`, for when its rate limit has ended."),
        at: plainText(100)
          .optional()
          .describe("Start at this time: ISO 8601, or one such as 19:00 in the server's time zone."),
        in: lifetime.optional().describe("Start after this long, such as 30m."),
        dryRun: z.boolean().default(false),
      })
      .prefault({}),
  })
  .strict();

export type VerbInput = z.output<typeof verbInputSchema>;

const BATCH_ID = /^batch_[0-9a-f]{16}$/;

async function leftStoppedBy(db: Reader, batchId: string, verb: Verb): Promise<AgentRow[]> {
  if (!bringsBack(verb))
    throw new CurfewError(
      "INVALID_ARGUMENT",
      "A batch can be the target only of a wake or an unpause.",
      `If an agent has that name, write name:${batchId}.`,
    );
  const stopped = await stoppedBy(db, batchId, verb);
  if (stopped.length > 0) return stopped;
  throw new CurfewError(
    "NOT_FOUND",
    `No agent is still ${verb === "wake" ? "hibernated" : "paused"} by ${batchId}.`,
    "Wake undoes a hibernate, and unpause a pause.",
  );
}

/** Every target must be found, or nothing is done. */
export async function namedAgents(db: Reader, ctx: Context, input: VerbInput): Promise<AgentRow[]> {
  // An agent reaches another workspace only by naming it, or by id.
  const scope = { kind: input.kind, workspace: input.workspace ?? ctx.workspace ?? undefined };
  const isForeign = Boolean(ctx.workspace) && scope.workspace !== ctx.workspace;
  const targets = unique(input.targets);
  const names = targets.filter((target) => !BATCH_ID.test(target));
  const meant = await resolveTargets(db, names, { ...scope, isForeign });
  // One at a time, so that the first unknown batch ends the search. Each goes back to its place in the order.
  for (const [index, target] of targets.entries())
    if (BATCH_ID.test(target)) meant.splice(index, 0, await leftStoppedBy(db, target, input.verb));
  return [...keyBy(meant.flat(), ({ id }) => id).values()];
}
