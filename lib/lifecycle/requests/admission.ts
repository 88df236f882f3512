import type { Reader } from "@/db/database";
import type { AgentRow, OperationRow } from "@/db/schema";
import type { OperationOptions, Verb } from "@/db/types";
import { whyUnfreezable } from "@/lib/backends/drivers/capability-checks";
import { requireWithinBudget } from "@/lib/lifecycle/budgets/require";
import { whyCannotBeInterrupted } from "@/lib/lifecycle/runs/can-be-asked";
import { lossOf } from "@/lib/lifecycle/runs/disk";
import { activityOf, driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import {
  type Obstacle,
  whyNeverAvailable,
  whyNotRestartable,
  whyUnavailable,
} from "@/lib/model/availability";
import { bringsBack, isLive } from "@/lib/model/phases";
import { hasBegunToTerminate } from "@/lib/model/progress";
import type { Context } from "@/lib/runtime/runtime";
import { requireFreeName } from "@/lib/store/agents";
import { requireRoomUnderCap } from "@/lib/store/cap";
import { requireOpenFleet, requireOpenIssue } from "@/lib/store/gates";
import {
  holdingOperation,
  latestApprovedOperation,
  scheduledAmong,
  waitingOperations,
} from "@/lib/store/operations";
import { CurfewError, isCurfewError } from "@/lib/util/errors";
import { LIMITS } from "@/lib/util/limits";
import { requireMayRerun } from "./rerun";

export type Admission =
  | { kind: "start"; options: OperationOptions; supersedes?: OperationRow }
  /** It waits for its time, and is admitted again then. */
  | { kind: "later" }
  /** A pause that comes after signals were sent. */
  | { kind: "gate-only" }
  | { kind: "repeat"; operation: OperationRow }
  | { kind: "refuse"; error: CurfewError };

function precondition({ message, hint }: Obstacle): CurfewError {
  return new CurfewError("FAILED_PRECONDITION", message, hint);
}

/** The caller is an agent of another workspace. */
export function isForeign({ workspace }: Context, agent: AgentRow): boolean {
  return workspace !== null && workspace !== agent.workspace;
}

/** An agent of another workspace is not told the cause, which may quote that workspace's texts and paths. */
export function refusalFor(ctx: Context, verb: Verb, agent: AgentRow, error: CurfewError): CurfewError {
  if (!isForeign(ctx, agent)) return error;
  const message = `A ${verb} of ${agent.name} is not possible just now.`;
  return new CurfewError(error.code, message, "Ask a person in its workspace.");
}

export function freezeObstacleOf(ctx: Context, agent: AgentRow): string | null {
  return isLive(agent) ? whyUnfreezable(driverOf(ctx.runtime, agent), runOf(agent)) : null;
}

/** A force kill needs a reason unless the agent is frozen, unresponsive or not running. */
export function needsReason(ctx: Context, verb: Verb, agent: AgentRow): boolean {
  return (
    verb === "force-kill" &&
    isLive(agent) &&
    !agent.frozen &&
    activityOf(ctx.runtime, agent) !== "unresponsive"
  );
}

function isAlreadyDone(verb: Verb, agent: AgentRow, { stop }: OperationOptions): boolean {
  if (verb === "hibernate") return agent.phase === "hibernated";
  return verb === "pause" && agent.gate !== null && (agent.frozen ? !stop : !isLive(agent));
}

async function decideForLater(
  db: Reader,
  ctx: Context,
  verb: Verb,
  agent: AgentRow,
  { at }: OperationOptions,
): Promise<Admission> {
  const obstacle = whyNeverAvailable(verb, agent);
  if (obstacle) throw precondition(obstacle);
  if (verb === "wake") await requireMayRerun(db, ctx, agent);
  const scheduled = scheduledAmong(await waitingOperations(db, agent.id));
  const same = scheduled.find((operation) => operation.verb === verb && operation.options.at === at);
  if (same) return { kind: "repeat", operation: same };
  if (scheduled.length < LIMITS.scheduledPerAgent) return { kind: "later" };
  throw new CurfewError(
    "RESOURCE_EXHAUSTED",
    `${agent.name} already has ${LIMITS.scheduledPerAgent} operations set for later.`,
    "Cancel some, or use a schedule.",
  );
}

async function decide(
  db: Reader,
  ctx: Context,
  verb: Verb,
  agent: AgentRow,
  requested: OperationOptions,
  liftsFleetGate: boolean,
): Promise<Admission> {
  if (agent.dismissal)
    throw precondition({
      message: `${agent.name} was taken off the fleet, and may still run.`,
      hint: "Adopt it again first: `curfew adopt` lists it.",
    });
  if (requested.at && new Date(requested.at) > ctx.runtime.clock.now())
    return decideForLater(db, ctx, verb, agent, requested);
  const holder = await holdingOperation(db, agent.id);
  const previous =
    holder ??
    (isAlreadyDone(verb, agent, requested) ? await latestApprovedOperation(db, agent.id) : undefined);
  if (previous?.verb === verb && (holder || previous.status === "succeeded"))
    return { kind: "repeat", operation: previous };

  if (holder && verb !== "force-kill" && verb !== "pause") {
    throw new CurfewError(
      "CONFLICT",
      `A ${holder.verb} of ${agent.name} is ${holder.status === "blocked" ? "blocked" : "under way"} (${holder.id}).`,
      "Wait for it, cancel it if it is blocked, or force-kill.",
    );
  }
  const obstacle = whyUnavailable(verb, agent);
  // A wake that the gate refuses would otherwise point to an unpause, which is refused too.
  if (bringsBack(verb) && (!obstacle || agent.gate)) await requireWithinBudget(db, ctx.runtime, agent);
  if (obstacle) throw precondition(obstacle);
  const keyless = verb === "interrupt" && whyCannotBeInterrupted(ctx.runtime, agent);
  if (keyless)
    throw precondition({
      message: `${agent.name} cannot be interrupted, because ${keyless}.`,
      hint: "Pause it instead.",
    });
  if (bringsBack(verb) && !liftsFleetGate) await requireOpenFleet(db);
  if (verb === "wake") await requireMayRerun(db, ctx, agent);
  if (verb === "wake") await requireOpenIssue(db, agent);
  if (verb === "wake") await requireRoomUnderCap(db, agent.workspace);
  if (verb === "wake" && agent.endedAt) await requireFreeName(db, agent);
  const start = (stop: boolean): Admission => {
    const loss = (verb !== "pause" || stop) && lossOf(ctx.runtime, agent, verb, { stop });
    const copiesFirst = (loss && loss.copy !== "after") || undefined;
    return { kind: "start", options: { ...requested, stop, copiesFirst }, supersedes: holder };
  };
  if (verb !== "pause") return start(false);

  if (holder && hasBegunToTerminate(holder.steps)) return { kind: "gate-only" };
  const oneWay = whyNotRestartable(agent);
  if (requested.stop && oneWay && isLive(agent)) throw precondition(oneWay);
  // An agent that can be neither frozen nor stopped still gets its gate, and the freeze step reports why.
  const stop =
    (requested.stop || freezeObstacleOf(ctx, agent) !== null) &&
    !oneWay &&
    (isLive(agent) || holder !== undefined);
  return start(stop);
}

/** What this verb would do to this agent: start, repeat or be refused. It changes nothing, so previews use it too. */
export async function admit(
  db: Reader,
  ctx: Context,
  verb: Verb,
  agent: AgentRow,
  options: OperationOptions,
  liftsFleetGate = false,
): Promise<Admission> {
  try {
    return await decide(db, ctx, verb, agent, options, liftsFleetGate);
  } catch (error) {
    if (!isCurfewError(error)) throw error;
    return { kind: "refuse", error: refusalFor(ctx, verb, agent, error) };
  }
}
