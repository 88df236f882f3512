import type { Reader } from "@/db/database";
import type { AgentRow, OperationRow } from "@/db/schema";
import type { Verb } from "@/db/types";
import { hasEnded, isLive } from "@/lib/model/phases";
import { currentStep, needsPerson } from "@/lib/model/progress";
import { type Holder, holdersOf } from "@/lib/runtime/holders";
import type { Runtime } from "@/lib/runtime/runtime";
import { holdingOperation, latestApprovedOperation } from "@/lib/store/operations";
import { linksBelow, reachOf } from "@/lib/store/subtree";
import { allDone } from "@/lib/util/batched";
import { listSome } from "@/lib/util/format";
import type { StepFunction, StepResult } from "./step";

const STOPS: Verb[] = ["kill", "force-kill", "hibernate"];

/** For what no stop below announces, such as a child that was given another parent. */
const LOOK_AGAIN_MS = 30_000;

/** A child that nothing is stopping may end by itself, which only another look shows. */
const LOOK_AT_UNSTOPPED_MS = 5000;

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
  if ((await linksBelow(db, [root.id])).every(({ endedAt }) => endedAt)) return [];
  const covered = (await reachOf(db, verb, [root])).agents.slice(1);
  const unstopped = covered.filter((child) => (verb === "kill" ? !hasEnded(child) : isLive(child)));
  return allDone(
    unstopped.map(async (agent) => {
      const holder = await holdingOperation(db, agent.id);
      return { agent, stopper: holder && STOPS.includes(holder.verb) ? holder : undefined };
    }),
  );
}

/** Those with no parent among them. Each waits for the rest of its branch, so it stands for that. */
function topmost(descendants: Descendant[]): Descendant[] {
  const ids = new Set(descendants.map(({ agent }) => agent.id));
  return descendants.filter(({ agent }) => !ids.has(agent.parentId ?? ""));
}

/** What an operation asks of a person, if anything. */
function questionOf(holder: Pick<Holder, "status" | "steps"> | undefined): string | null {
  return holder && needsPerson(holder) ? (currentStep(holder.steps)?.detail ?? "") : null;
}

/** Waits until one of `awaited` has moved on, or any stop below has a new question for a person or has lost one. */
function untilChange(
  runtime: Runtime,
  unstopped: Descendant[],
  awaited: Descendant[],
): Pick<StepResult, "retryMs" | "isOutdated"> {
  return {
    retryMs: LOOK_AGAIN_MS,
    async isOutdated() {
      const holders = await holdersOf(runtime);
      const hasMovedOn = ({ agent, stopper }: Descendant): boolean => {
        const holder = holders.get(agent.id);
        return holder?.id !== stopper?.id || holder?.phase !== agent.phase;
      };
      return (
        awaited.some(hasMovedOn) ||
        unstopped.some(
          ({ agent, stopper }) => stopper && questionOf(stopper) !== questionOf(holders.get(agent.id)),
        )
      );
    },
  };
}

const namesOf = (descendants: Descendant[]): string => listSome(descendants.map(({ agent }) => agent.name));

/** Holds a step back until the agent's descendants have been stopped. */
export function childrenFirst(step: StepFunction): StepFunction {
  return async (context) => {
    const { runtime, operation, agent } = context;
    const unstopped = await unstoppedDescendants(runtime.db, operation, agent);
    const blocked = unstopped.filter(({ stopper }) => stopper && needsPerson(stopper));
    if (blocked.length > 0)
      return {
        status: "blocked",
        blockedOn: "children",
        detail: `Children go first, and ${namesOf(blocked)} is blocked. ${currentStep(blocked[0]?.stopper?.steps ?? [])?.detail ?? ""}`,
        ...untilChange(runtime, unstopped, blocked),
      };
    const going = topmost(unstopped.filter(({ stopper }) => stopper));
    if (going.length > 0)
      return {
        status: "waiting",
        detail: `Children go first: waiting for ${namesOf(going)}.`,
        ...untilChange(runtime, unstopped, going),
      };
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
      retryMs: LOOK_AT_UNSTOPPED_MS,
    };
  };
}
