import { z } from "zod";
import type { Reader } from "@/db/database";
import type { AgentRow } from "@/db/schema";
import { VERBS } from "@/db/types";
import { scopeSchema } from "@/lib/agents/list";
import { resolveTarget } from "@/lib/agents/targets";
import { LIMITS } from "@/lib/limits";
import type { Context } from "@/lib/runtime/runtime";
import { plainText, reasonText } from "@/lib/util/parse";

const { workspace, kind } = scopeSchema.shape;
const orAbsent = <Value>(value: Value | null | undefined): Value | undefined => value ?? undefined;

export const requestSchema = z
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
        dryRun: z.boolean().default(false),
      })
      .prefault({}),
  })
  .strict();

export type OperationRequest = z.output<typeof requestSchema>;

/** Every target must be found, or nothing is done. */
export async function namedAgents(db: Reader, ctx: Context, request: OperationRequest): Promise<AgentRow[]> {
  // An agent reaches another workspace only by naming it, or by id.
  const scope = { kind: request.kind, workspace: request.workspace ?? ctx.workspace ?? undefined };
  const found = new Map<string, AgentRow>();
  for (const target of request.targets) {
    for (const agent of await resolveTarget(db, target, scope)) found.set(agent.id, agent);
  }
  return [...found.values()];
}
