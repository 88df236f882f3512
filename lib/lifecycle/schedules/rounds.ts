// A schedule's evening and its morning. Each asks for verbs as any caller does, under the same approvals.

import { and, eq, inArray, isNull } from "drizzle-orm";
import type { Reader, Transaction } from "@/db/database";
import { type AgentRow, agents, operations, type ScheduleRow } from "@/db/schema";
import type { OperationOptions, Verb } from "@/db/types";
import { recordBatch } from "@/lib/lifecycle/requests/record";
import { destroysDisk } from "@/lib/lifecycle/runs/disk";
import { DEFAULT_OPTIONS } from "@/lib/model/default-options";
import { bringsBack, isLive } from "@/lib/model/phases";
import type { SparedAgent } from "@/lib/model/shapes/impact";
import { asSpared, whySpared } from "@/lib/model/spared";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { loadFleetGate } from "@/lib/store/gates";
import { holdingOperations } from "@/lib/store/operations";
import { closeRequest, pendingRequests } from "@/lib/store/requests";
import { keptDownBy, logSchedule } from "@/lib/store/schedules";
import { reachOf } from "@/lib/store/subtree";
import { groupBy } from "@/lib/util/collections";
import { listSome, plural } from "@/lib/util/format";
import { newId } from "@/lib/util/ids";

interface Round {
  named: AgentRow[];
  spared: SparedAgent[];
}

export function scheduleContext(runtime: Runtime, { id, name }: ScheduleRow): Context {
  const actor = { type: "schedule", id, name: `Schedule “${name}”` } as const;
  return { runtime, actor, role: null, userId: null, expiresAt: null, workspace: null, channel: "schedule" };
}

function split(candidates: AgentRow[], reasonToLeave: (agent: AgentRow) => string | false | null): Round {
  const reasons = candidates.map(reasonToLeave);
  return {
    named: candidates.filter((_, index) => !reasons[index]),
    spared: candidates.flatMap((agent, index) => (reasons[index] ? [asSpared(agent, reasons[index])] : [])),
  };
}

function describeRound(done: string, { named, spared }: Round): string {
  const left = spared.map(({ name, reason }) => `${name} (${reason})`);
  return `${done} ${plural(named.length, "agent")}${left.length > 0 ? `, and spared ${listSome(left, 20)}` : ""}.`;
}

/** A batch for each workspace, so that one that waits for approval holds up no other. Returns their ids. */
async function ask(
  tx: Transaction,
  ctx: Context,
  verb: Verb,
  { named, spared }: Round,
  options: Partial<OperationOptions>,
): Promise<string[]> {
  const batchIds: string[] = [];
  // A parent's stop waits for its children's, so a paused child goes with it.
  const except = bringsBack(verb) ? spared.map(({ id }) => id) : [];
  for (const some of groupBy(named, ({ workspace }) => workspace).values()) {
    const batchId = newId("batch");
    const order = { verb, reason: null, options: { ...DEFAULT_OPTIONS, ...options }, batchId, except };
    await recordBatch(tx, ctx, some, { ...order, isUnattended: true });
    batchIds.push(batchId);
  }
  return batchIds;
}

/** Who it would stop. A stop that comes late leaves those that were started after `startedBy`. */
export async function eveningRound(
  db: Reader,
  runtime: Runtime,
  { verb, workspace }: ScheduleRow,
  startedBy?: Date,
): Promise<Round> {
  const onFleet = await db
    .select()
    .from(agents)
    .where(and(isNull(agents.endedAt), workspace ? eq(agents.workspace, workspace) : undefined))
    .orderBy(agents.seq);
  const { named, spared } = split(
    onFleet.filter(isLive),
    (agent) =>
      whySpared(agent) ||
      (agent.frozen && "it is paused") ||
      (startedBy !== undefined && agent.runStartedAt > startedBy && "it was started after the curfew") ||
      (verb !== "kill" &&
        destroysDisk(runtime, agent, verb, DEFAULT_OPTIONS) &&
        "that would destroy its disk"),
  );
  const reached = new Set((await reachOf(db, verb, named)).agents.map(({ id }) => id));
  return { named, spared: spared.filter(({ id }) => !reached.has(id)) };
}

/** Returns the ids of its batches. */
export async function stopAgents(
  tx: Transaction,
  ctx: Context,
  schedule: ScheduleRow,
  startedBy?: Date,
): Promise<string[]> {
  const round = await eveningRound(tx, ctx.runtime, schedule, startedBy);
  const batchIds = await ask(tx, ctx, schedule.verb, round, {});
  await logSchedule(tx, ctx, schedule, {
    type: "schedule.stopped",
    summary: `${describeRound(`Asked to ${schedule.verb}`, round)}${startedBy ? " It was late, because Curfew was not running at its time." : ""}`,
    data: { batchIds, spared: round.spared },
  });
  return batchIds;
}

/** An agent that could not be hibernated, such as a loop typed at a shell, must not spend all night. */
export async function pauseThoseAwake(
  tx: Transaction,
  ctx: Context,
  schedule: ScheduleRow,
  stopBatchIds: string[],
): Promise<string[]> {
  const hasFailed = and(eq(operations.verb, "hibernate"), eq(operations.status, "failed"));
  const failed = await tx
    .select({ agent: agents })
    .from(operations)
    .innerJoin(agents, eq(agents.id, operations.agentId))
    .where(and(inArray(operations.batchId, stopBatchIds), hasFailed, eq(agents.phase, "running")));
  const holders = await holdingOperations(tx);
  const round = split(
    failed.map(({ agent }) => agent),
    (agent) =>
      (holders.has(agent.id) && `a ${holders.get(agent.id)?.verb} of it is under way`) ||
      (destroysDisk(ctx.runtime, agent, "pause", DEFAULT_OPTIONS) && "that would destroy its disk"),
  );
  if (failed.length === 0) return [];
  const batchIds = await ask(tx, ctx, "pause", round, {});
  await logSchedule(tx, ctx, schedule, {
    type: "schedule.stopped",
    summary: `Not all could be hibernated. ${describeRound("Asked to pause", round)}`,
    data: { batchIds, spared: round.spared },
  });
  return batchIds;
}

/** Brings back exactly those that it stopped, and lifts no gate but its own. */
export async function bringAgentsBack(tx: Transaction, ctx: Context, schedule: ScheduleRow): Promise<void> {
  for (const request of await pendingRequests(tx))
    if (schedule.night?.batchIds.includes(request.batchId))
      await closeRequest(tx, ctx, request, { status: "cancelled", summary: "The night was over first." });
  const fleetGate = await loadFleetGate(tx);
  // Both, because its verb may have been changed overnight.
  for (const verb of ["wake", "unpause"] as const) {
    const round = split(
      await keptDownBy(tx, schedule, verb),
      ({ gate }) =>
        (fleetGate && `${fleetGate.by.name} paused the whole fleet`) ||
        (verb === "wake" && gate && `${gate.by.name} paused it`),
    );
    if (round.named.length + round.spared.length === 0) continue;
    const batchIds = await ask(tx, ctx, verb, round, { continue: schedule.continues });
    await logSchedule(tx, ctx, schedule, {
      type: "schedule.woke",
      summary: describeRound(`Asked to ${verb}`, round),
      data: { batchIds, spared: round.spared },
    });
  }
}
