import type { AgentRow } from "@/db/schema";
import { DEFAULT_OPTIONS } from "@/lib/model/default-options";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { CurfewError } from "@/lib/util/errors";
import { termsFor } from "./terms";

export async function mayKillWithoutApproval(ctx: Context, agent: AgentRow): Promise<boolean> {
  return (await termsFor(ctx.runtime.db, ctx, "kill", [agent], DEFAULT_OPTIONS)).grant !== null;
}

export function wouldEnd(agent: AgentRow, what: string): CurfewError {
  return new CurfewError(
    "PERMISSION_DENIED",
    `${what} could end ${agent.name}, and you need approval for that.`,
    "Ask for a kill instead.",
  );
}

/** Runs a task between key presses in this agent's terminal: after those in flight are logged, and before the next. */
export function betweenKeys<Result>(
  runtime: Runtime,
  agent: AgentRow,
  task: () => Promise<Result>,
): Promise<Result> {
  return runtime.supervisor.mutex.runExclusive(`keys ${agent.id}`, task);
}
