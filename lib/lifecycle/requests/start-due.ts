// Starts the operations that were set for later, and closes those that have lost their point.

import { and, eq } from "drizzle-orm";
import type { Reader, Transaction } from "@/db/database";
import { type AgentRow, operations } from "@/db/schema";
import { roleMay } from "@/lib/model/permissions";
import { hasEnded, isLive } from "@/lib/model/phases";
import { UNDO_VERBS } from "@/lib/model/wording";
import { type Context, type Runtime, SUPERVISOR } from "@/lib/runtime/runtime";
import { getAgent } from "@/lib/store/agents";
import { HOME_OWNER_ID } from "@/lib/store/journal";
import {
  closeOperation,
  dueAt,
  holdingOperation,
  scheduledAmong,
  waitingOperations,
} from "@/lib/store/operations";
import type { Waiting } from "@/lib/store/requests";
import { reachOf } from "@/lib/store/subtree";
import { allUsers } from "@/lib/store/users";
import { allDone } from "@/lib/util/batched";
import { groupBy, keyBy } from "@/lib/util/collections";
import { admit } from "./admission";
import { carryOut } from "./carry-out";
import { requesterOf } from "./requester";
import { termsFor } from "./terms";

interface Lapsed extends Waiting {
  cause: string;
}

/** What there is to do now. It is worked out by reading alone, so that looking wakes no dashboard. */
interface Agenda {
  /** When the next one falls due. */
  nextAt: number;
  lapsed: Lapsed[];
  /** Each list is of one batch. */
  due: Waiting[][];
}

function whyLapsed({ operation, agent }: Waiting, others: Waiting[], now: number): string | null {
  if (agent.dismissal) return "It was taken off the fleet first.";
  if (agent.phase === "terminated" || (agent.endedAt && hasEnded(agent) && operation.verb !== "wake"))
    return "It ended first.";
  const isUndone = others.some(
    ({ operation: later }) =>
      later.verb === UNDO_VERBS[operation.verb] && dueAt(later) > dueAt(operation) && dueAt(later) <= now,
  );
  return isUndone
    ? `Its time had passed, and so had that of the ${UNDO_VERBS[operation.verb]} after it.`
    : null;
}

function whyPointless({ operation: { verb }, agent }: Waiting): string | null {
  if (verb === "wake" && isLive(agent) && !agent.gate) return "It was already running.";
  if (verb === "hibernate" && (agent.phase === "hibernated" || hasEnded(agent))) return "It was not running.";
  return verb === "unpause" && !agent.gate && agent.phase !== "paused" ? "It was not paused." : null;
}

export async function agendaOf(db: Reader, now: number): Promise<Agenda> {
  const all = await allDone(
    scheduledAmong(await waitingOperations(db)).map(async (operation) => ({
      operation,
      agent: await getAgent(db, operation.agentId),
    })),
  );
  const [lapsed, due]: [Lapsed[], Waiting[]] = [[], []];
  for (const ofAgent of groupBy(all, ({ agent }) => agent.id).values()) {
    const causes = ofAgent.map((waiting) => whyLapsed(waiting, ofAgent, now));
    lapsed.push(
      ...ofAgent.flatMap((waiting, index) => (causes[index] ? { ...waiting, cause: causes[index] } : [])),
    );
    // One at a time for each agent, and after whatever holds it. A force kill or a pause does not wait.
    const ready = ofAgent.filter(({ operation }, index) => !causes[index] && dueAt(operation) <= now);
    const holder = ready[0] && (await holdingOperation(db, ready[0].agent.id));
    const next = ready.find(
      ({ operation: { verb } }) => !holder || ["force-kill", "pause", holder.verb].includes(verb),
    );
    const cause = next && !holder && whyPointless(next);
    if (next && cause) lapsed.push({ ...next, cause });
    else if (next) due.push(next);
  }
  return {
    nextAt: all.map(({ operation }) => dueAt(operation)).find((at) => at > now) ?? Number.POSITIVE_INFINITY,
    lapsed,
    due: [...groupBy(due, ({ operation }) => operation.batchId).values()],
  };
}

/** Whether the approval that was given also covers an agent that has joined the subtree since. */
async function covers(tx: Transaction, ctx: Context, due: Waiting[], newcomer: AgentRow): Promise<boolean> {
  const { verb, options, approval } = (due[0] as Waiting).operation;
  const { grant, requirements } = await termsFor(tx, ctx, verb, [newcomer], options);
  if (grant || approval?.kind === "override") return true;
  const wasAsked = (name: string): boolean => due.some(({ agent }) => agent.workspace === name);
  return approval?.kind === "review" && requirements.every(({ workspace }) => wasAsked(workspace));
}

async function startBatch(tx: Transaction, runtime: Runtime, due: Waiting[]): Promise<void> {
  const first = (due[0] as Waiting).operation;
  const { batchId, requestId, verb, reason, options, approval, steps } = first;
  const ctx = await requesterOf(tx, runtime, first);
  const requester = ctx.userId && (await allUsers(tx)).find(({ id }) => id === ctx.userId);
  const mayStillAsk = requester
    ? roleMay(requester.role, "request operations")
    : !ctx.userId || ctx.userId === HOME_OWNER_ID;
  if (!approval || !mayStillAsk) {
    const summary = `${first.actor.name} may no longer ask for it. The agent was not touched.`;
    await allDone(
      due.map(({ operation, agent }) =>
        closeOperation(tx, operation, agent, "cancelled", summary, SUPERVISOR),
      ),
    );
    return;
  }
  const waiting = keyBy(due, ({ agent }) => agent.id);
  const listed = await tx
    .select({ agentId: operations.agentId })
    .from(operations)
    .where(and(eq(operations.batchId, batchId), eq(operations.verb, verb)));
  const dealtWith = listed.map(({ agentId }) => agentId).filter((id) => !waiting.has(id));
  const reach = await reachOf(
    tx,
    verb,
    await allDone(due.map(({ agent }) => getAgent(tx, agent.id))),
    dealtWith,
  );
  const covered: AgentRow[] = [];
  for (const agent of reach.agents)
    if (waiting.has(agent.id) || (await covers(tx, ctx, due, agent))) covered.push(agent);
  // Whether they may run an ended command again depends on their role.
  const asking = { ...ctx, role: requester ? requester.role : ctx.role };
  await allDone(
    covered.map(async (agent) =>
      carryOut(
        tx,
        { id: batchId, requestId, ctx, verb, reason, options },
        {
          agent,
          admission: await admit(tx, asking, verb, agent, options),
          spared: reach.spared,
          grant: { approval, detail: steps[0]?.detail ?? "" },
          approver: SUPERVISOR,
          waiting: waiting.get(agent.id)?.operation,
        },
      ),
    ),
  );
}

export async function startDue(tx: Transaction, runtime: Runtime): Promise<void> {
  const { lapsed, due } = await agendaOf(tx, runtime.clock.now().getTime());
  await allDone(
    lapsed.map(({ operation, agent, cause }) =>
      closeOperation(tx, operation, agent, "expired", `${cause} Nothing was done.`, SUPERVISOR),
    ),
  );
  for (const batch of due) await startBatch(tx, runtime, batch);
}
