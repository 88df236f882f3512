import type { Reader } from "@/db/database";
import type { AgentRow, OperationRow } from "@/db/schema";
import { hasEnded, isLive } from "@/lib/model/phases";
import { currentStep } from "@/lib/model/progress";
import { holdingOperation, latestApprovedOperation } from "@/lib/store/operations";
import { reachOf } from "@/lib/store/subtree";
import { listSome } from "@/lib/util/format";
import type { StepFunction } from "./step";

interface Descendant {
  agent: AgentRow;
  /** The operation that is stopping it, whoever asked for that. */
  stopper: OperationRow | undefined;
}

/** The descendants that this operation's verb covers, and that have not been stopped yet. */
export async function unstoppedDescendants(
  db: Reader,
  { verb }: OperationRow,
  root: AgentRow,
): Promise<Descendant[]> {
  const covered = (await reachOf(db, verb, [root])).agents.slice(1);
  const unstopped: Descendant[] = [];
  for (const agent of covered.filter((child) => (verb === "kill" ? !hasEnded(child) : isLive(child)))) {
    const holder = await holdingOperation(db, agent.id);
    unstopped.push({
      agent,
      stopper: holder && ["kill", "force-kill", "hibernate"].includes(holder.verb) ? holder : undefined,
    });
  }
  return unstopped;
}

const namesOf = (descendants: Descendant[]): string => listSome(descendants.map(({ agent }) => agent.name));

/** Holds a step back until the agent's descendants have been stopped. */
export function childrenFirst(step: StepFunction): StepFunction {
  return async (context) => {
    const { runtime, operation, agent } = context;
    const unstopped = await unstoppedDescendants(runtime.db, operation, agent);
    const blocked = unstopped.filter(
      ({ stopper }) => stopper?.status === "blocked" && currentStep(stopper.steps)?.needsPerson,
    );
    if (blocked.length > 0)
      return {
        status: "blocked",
        blockedOn: "children",
        detail: `Children go first, and ${namesOf(blocked)} is blocked. ${currentStep(blocked[0]?.stopper?.steps ?? [])?.detail ?? ""}`,
      };
    const going = unstopped.filter(({ stopper }) => stopper);
    if (going.length > 0)
      return { status: "waiting", detail: `Children go first: waiting for ${namesOf(going)}.` };
    if (unstopped.length === 0) return step(context);

    if (operation.options.waived?.includes("children")) {
      const result = await step(context);
      return {
        ...result,
        warnings: [...(result.warnings ?? []), `Its child ${namesOf(unstopped)} was not stopped.`],
      };
    }
    for (const child of unstopped) {
      const latest = await latestApprovedOperation(runtime.db, child.agent.id);
      const wasCancelled =
        latest?.status === "cancelled" && latest.endedAt && latest.endedAt >= operation.createdAt;
      if (wasCancelled)
        return {
          status: "cancelled",
          detail: `Cancelled with its child ${child.agent.name}. The agent was not stopped.`,
        };
    }
    return {
      status: "blocked",
      blockedOn: "children",
      detail: `Its child ${namesOf(unstopped)} was not stopped, and would be left without it.`,
    };
  };
}
