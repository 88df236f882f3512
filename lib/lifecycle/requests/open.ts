import { isDeepStrictEqual } from "node:util";
import type { Transaction } from "@/db/database";
import { type AgentRow, type RequestRow, requests } from "@/db/schema";
import { describeAsk } from "@/lib/model/approval-wording";
import { hasEnded } from "@/lib/model/phases";
import { describeExtras } from "@/lib/model/request-extras";
import { awaitedIds, describeWaiting, needsOf } from "@/lib/model/tally";
import { logRequest, pendingRequests } from "@/lib/store/requests";
import { allUsers } from "@/lib/store/users";
import { allDone } from "@/lib/util/batched";
import { unique } from "@/lib/util/collections";
import { CurfewError } from "@/lib/util/errors";
import { newId } from "@/lib/util/ids";
import { LIMITS } from "@/lib/util/limits";
import { awaitApproval, type Batch, countIfRepeated } from "./create";
import type { Terms } from "./terms";

interface Ask {
  named: AgentRow[];
  /** The named agents and the descendants that the verb would reach. */
  reached: AgentRow[];
  terms: Terms;
  escalatesOperationId?: string;
}

function isSameAsk({ ctx, verb, options }: Batch, named: AgentRow[], request: RequestRow): boolean {
  const runsOf = (agents: { runId: string }[]): string[] => agents.map(({ runId }) => runId).sort();
  return (
    request.verb === verb &&
    request.expiresAt > ctx.runtime.clock.now() &&
    request.actor.id === ctx.actor.id &&
    isDeepStrictEqual(runsOf(request.targets), runsOf(named)) &&
    isDeepStrictEqual(request.options, JSON.parse(JSON.stringify(options)))
  );
}

/** Stores a request and its waiting operations, or finds the caller's pending one that asks for the same. */
export async function openRequest(
  tx: Transaction,
  batch: Batch,
  { named, reached, terms, escalatesOperationId }: Ask,
): Promise<RequestRow> {
  const { ctx, verb, reason, options } = batch;
  const pending = await pendingRequests(tx);
  const earlier = pending.find((request) => isSameAsk(batch, named, request));
  if (earlier) {
    countIfRepeated(batch, named);
    if (batch.isOnlyCounted) return earlier;
    await logRequest(tx, ctx, earlier, {
      type: "request.repeated",
      reason,
      summary: `${ctx.actor.name} asked again.`,
    });
    return earlier;
  }
  const ownCount = pending.filter(({ actor }) => actor.id === ctx.actor.id).length;
  if (ctx.actor.type === "agent" && !escalatesOperationId && ownCount >= LIMITS.pendingRequestsPerAgent)
    throw new CurfewError(
      "RESOURCE_EXHAUSTED",
      `An agent may have ${LIMITS.pendingRequestsPerAgent} requests pending.`,
      "Wait for a decision, or cancel some.",
    );

  const createdAt = ctx.runtime.clock.now();
  const [request] = await tx
    .insert(requests)
    .values({
      ...{
        id: newId("req"),
        batchId: batch.id,
        status: "pending" as const,
        verb,
        options,
        reason,
        escalatesOperationId,
      },
      ...{
        actor: ctx.actor,
        userId: ctx.userId,
        channel: ctx.channel,
        requirements: terms.requirements,
        escalation: terms.escalation,
      },
      targets: named.map((agent) => ({
        id: agent.id,
        name: agent.name,
        workspace: agent.workspace,
        runId: agent.runId,
        hadEnded: hasEnded(agent),
      })),
      workspaces: unique(reached.map(({ workspace }) => workspace)),
      createdAt,
      expiresAt: new Date(createdAt.getTime() + terms.timeLimitMs),
    })
    .returning();
  if (!request) throw new Error("The request was not stored.");

  const everyone = await allUsers(tx);
  const needs = needsOf(request, [], everyone);
  const waiting = describeWaiting(needs, everyone);
  await allDone(
    reached.map((agent) => awaitApproval(tx, { ...batch, requestId: request.id }, agent, waiting)),
  );
  const children = reached.length - named.length;
  await logRequest(tx, ctx, request, {
    type: "request.opened",
    reason,
    summary: `${ctx.actor.name} asks to ${describeAsk(request)}${children > 0 ? `, with ${children} below` : ""}.${describeExtras(request)} ${waiting}`,
    data: {
      awaited: awaitedIds(needs),
      requirements: request.requirements,
      targets: request.targets,
      escalation: request.escalation,
      expiresAt: request.expiresAt,
    },
  });
  return request;
}
