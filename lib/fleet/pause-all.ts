import { and, gt, isNotNull, isNull } from "drizzle-orm";
import { z } from "zod";
import type { Reader } from "@/db/database";
import { type AgentRow, agents, fleetGate } from "@/db/schema";
import { destroysDisk } from "@/lib/agents/disk";
import { isLive } from "@/lib/agents/phases";
import { stoppedBy } from "@/lib/agents/targets";
import { termsFor } from "@/lib/approvals/terms";
import { authorize } from "@/lib/auth/authorize";
import { CurfewError } from "@/lib/errors";
import { appendEvent } from "@/lib/log/append";
import { type Impact, impactOf } from "@/lib/operations/impact";
import type { SparedAgent } from "@/lib/operations/reach";
import { recordBatch } from "@/lib/operations/record";
import { type BatchAnswer, dryRunOf, viewRecorded } from "@/lib/operations/request";
import { DEFAULT_OPTIONS } from "@/lib/operations/request-input";
import { holdingOperations } from "@/lib/operations/store";
import { type Context, write } from "@/lib/runtime/runtime";
import { newId } from "@/lib/util/ids";
import { parseInput, reasonText } from "@/lib/util/parse";
import { loadFleetGate } from "./gate";

export const pauseAllSchema = z.strictObject({ reason: reasonText, dryRun: z.boolean().default(false) });

export const unpauseAllSchema = pauseAllSchema.extend({
  keepPaused: z.boolean().default(false).describe("Lift only the hold on new agents."),
});

/**
 * Everything that runs or is about to, services and protected agents too. The brake never waits, so it leaves out
 * only those whose pause would destroy a disk, where that needs someone's approval.
 */
async function divide(db: Reader, ctx: Context): Promise<{ braked: AgentRow[]; spared: SparedAgent[] }> {
  const holders = await holdingOperations(db);
  const registry = await db.select().from(agents).where(isNull(agents.endedAt)).orderBy(agents.seq);
  const isReturning = ({ id }: AgentRow): boolean =>
    ["wake", "unpause"].includes(holders.get(id)?.verb ?? "");
  const running = registry.filter(
    (agent) => (isLive(agent) && !(agent.frozen && agent.gate)) || isReturning(agent),
  );
  const costly = running.filter((agent) => destroysDisk(ctx.runtime, agent, "pause", DEFAULT_OPTIONS));
  const mustWait = costly.length > 0 && !(await termsFor(db, ctx, "pause", costly, DEFAULT_OPTIONS)).grant;
  const left = mustWait ? costly : [];
  const reason = "pausing it destroys its disk, which needs an approval of its own";
  return {
    braked: running.filter((agent) => !left.includes(agent)),
    spared: [...left.map(({ id, name }) => ({ id, name, rootId: id, reason })), ...(await beyondBrake(db))],
  };
}

/** Only a running agent can be frozen, so what an ended one left behind is named instead. */
async function beyondBrake(db: Reader): Promise<SparedAgent[]> {
  const rows = await db
    .select()
    .from(agents)
    .where(and(isNotNull(agents.endedAt), gt(agents.survivors, 0)));
  return rows.map(({ id, name }) => ({
    id,
    name,
    rootId: id,
    reason: "it has ended, and only a kill stops what it left running",
  }));
}

export async function pauseAllImpact(ctx: Context): Promise<Impact> {
  const { braked, spared } = await divide(ctx.runtime.db, ctx);
  return {
    ...(await impactOf(
      ctx,
      { verb: "pause", options: DEFAULT_OPTIONS, except: spared.map(({ id }) => id) },
      braked,
    )),
    spared,
  };
}

export async function heldByBrake(db: Reader): Promise<AgentRow[]> {
  const gate = await loadFleetGate(db);
  return gate ? stoppedBy(db, gate.batchId, "unpause") : [];
}

/** The emergency brake. The fleet's gate and every agent's are set in one transaction, so no spawn gets between. */
export async function pauseAll(ctx: Context, input: unknown): Promise<BatchAnswer> {
  authorize(ctx, "pause the whole fleet");
  const { reason, dryRun } = parseInput(pauseAllSchema, input);
  const order = { verb: "pause", reason, options: DEFAULT_OPTIONS } as const;
  if (dryRun) return dryRunOf(await pauseAllImpact(ctx));

  const { recorded, spared } = await write(ctx.runtime, async (tx) => {
    // Pulled again, it stays one batch, so that lifting it brings everything back.
    const gate = (await loadFleetGate(tx)) ?? {
      by: ctx.actor,
      reason,
      at: new Date().toISOString(),
      batchId: newId("batch"),
    };
    const { batchId } = gate;
    await tx.insert(fleetGate).values({ gate }).onConflictDoNothing();
    await appendEvent(tx, ctx, {
      type: "fleet.paused",
      verb: "pause",
      reason,
      summary: `${ctx.actor.name} paused the whole fleet. Nothing may be spawned or woken.`,
      data: { batchId },
    });
    const { braked, spared } = await divide(tx, ctx);
    const except = spared.map(({ id }) => id);
    return { spared, recorded: await recordBatch(tx, ctx, braked, { ...order, batchId, except }) };
  });
  return { ...(await viewRecorded(ctx, recorded)), spared };
}

/** Lifts the fleet's gate, and unpauses exactly the agents that the brake paused. */
export async function unpauseAll(ctx: Context, input: unknown): Promise<BatchAnswer> {
  authorize(ctx, "pause the whole fleet");
  const { reason, dryRun, keepPaused } = parseInput(unpauseAllSchema, input);
  const order = { verb: "unpause", reason, options: DEFAULT_OPTIONS } as const;
  const named = async (db: Reader): Promise<AgentRow[]> => {
    if (!(await loadFleetGate(db)))
      throw new CurfewError(
        "FAILED_PRECONDITION",
        "The fleet is not paused.",
        "Unpause single agents, or a batch, with `curfew unpause`.",
      );
    return keepPaused ? [] : heldByBrake(db);
  };
  if (dryRun)
    return dryRunOf(await impactOf(ctx, { ...order, liftsFleetGate: true }, await named(ctx.runtime.db)));

  const recorded = await write(ctx.runtime, async (tx) => {
    const paused = await named(tx);
    const holders = await holdingOperations(tx);
    if (paused.some(({ id }) => holders.get(id)?.verb === "pause"))
      throw new CurfewError(
        "CONFLICT",
        "Some agents are still being paused.",
        "Try again in a moment. The fleet stays paused.",
      );
    const [lifted] = await tx.delete(fleetGate).returning();
    const summary = `${ctx.actor.name} lifted the fleet's pause${keepPaused ? ", and left its agents paused" : ""}.`;
    await appendEvent(tx, ctx, {
      type: "fleet.unpaused",
      verb: "unpause",
      reason,
      summary,
      data: { batchId: lifted?.gate.batchId },
    });
    return recordBatch(tx, ctx, paused, order);
  });
  return viewRecorded(ctx, recorded);
}
