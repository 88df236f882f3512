import type { Reader } from "@/db/database";
import type { AgentRow } from "@/db/schema";
import type { Requirement, Verb } from "@/db/types";
import { implies } from "@/lib/model/approval-rules";
import { DEFAULT_OPTIONS } from "@/lib/model/default-options";
import { can } from "@/lib/model/permissions";
import type { Context } from "@/lib/runtime/runtime";
import { CurfewError } from "@/lib/util/errors";
import { termsFor } from "./terms";

const ENDING_VERBS: Verb[] = ["kill", "force-kill", "hibernate"];

/** Only someone who could change the rules may put an agent where it is easier to end than in `usual`. */
export async function requireNoWeakerRules(
  db: Reader,
  ctx: Context,
  agent: AgentRow,
  usual: string,
): Promise<void> {
  if (agent.workspace === usual || can(ctx, "change the settings")) return;
  for (const verb of ENDING_VERBS) {
    const neededIn = async (workspace: string): Promise<Requirement[]> =>
      (await termsFor(db, ctx, verb, [{ ...agent, workspace }], DEFAULT_OPTIONS)).requirements;
    if (!implies(await neededIn(agent.workspace), await neededIn(usual)))
      throw new CurfewError(
        "PERMISSION_DENIED",
        `${agent.name} belongs in workspace ${usual}. In ${agent.workspace}, a ${verb} would not need the same approval.`,
        "Leave out the workspace, or ask an admin to adopt it.",
      );
  }
}
