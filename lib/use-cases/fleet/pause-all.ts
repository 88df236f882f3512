import { and, gt, isNotNull, isNull } from "drizzle-orm";
import { z } from "zod";
import type { Reader } from "@/db/database";
import { type AgentRow, agents, fleetGate } from "@/db/schema";
import { type Recorded, recordBatch } from "@/lib/lifecycle/requests/record";
import { termsFor } from "@/lib/lifecycle/requests/terms";
import { destroysDisk, lossOf } from "@/lib/lifecycle/runs/disk";
import { authorize } from "@/lib/model/authorize";
import { DEFAULT_OPTIONS } from "@/lib/model/default-options";
import { isLive } from "@/lib/model/phases";
import type { Impact, SparedAgent } from "@/lib/model/shapes/impact";
import type { BatchView } from "@/lib/model/shapes/operations";
import { asSpared } from "@/lib/model/spared";
import type { Context } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import { loadFleetGate } from "@/lib/store/gates";
import { appendEvent } from "@/lib/store/log/append";
import { holdingOperations } from "@/lib/store/operations";
import { impactOf } from "@/lib/use-cases/operations/impact";
import { dryRunOf, viewRecorded } from "@/lib/use-cases/operations/start";
import { unique } from "@/lib/util/collections";
import { listSome } from "@/lib/util/format";
import { newId } from "@/lib/util/ids";
import { parseInput, plainText, reasonText } from "@/lib/util/parse";
import { logSpared } from "./spared";
import { findUnadopted, includeUnadopted, includeUnadoptedSchema } from "./unadopted";

export const fleetPauseSchema = z.strictObject({ reason: reasonText, dryRun: z.boolean().default(false) });

export const pauseAllSchema = fleetPauseSchema.extend({
  acceptLoss: z
    .union([z.boolean(), z.array(plainText(100))])
    .default(false)
    .describe("Also pause agents whose disk that destroys: all of them, or those with these ids."),
  includeUnadopted: includeUnadoptedSchema,
});

type Acceptance = z.output<typeof pauseAllSchema>["acceptLoss"];

/**
 * Splits everything that runs or is about to, services and protected agents too. Pause all never waits, so it spares
 * agents whose pause would destroy a disk, unless the caller has accepted that and needs no approval for it.
 */
export async function reachOfPauseAll(
  db: Reader,
  ctx: Context,
  acceptLoss: Acceptance,
): Promise<{ toPause: AgentRow[]; spared: SparedAgent[] }> {
  const holders = await holdingOperations(db);
  const registry = await db.select().from(agents).where(isNull(agents.endedAt)).orderBy(agents.seq);
  const isReturning = ({ id }: AgentRow): boolean =>
    ["wake", "unpause"].includes(holders.get(id)?.verb ?? "");
  const running = registry.filter(
    (agent) => (isLive(agent) && !(agent.frozen && agent.gate)) || isReturning(agent),
  );
  const costly = running.filter((agent) => destroysDisk(ctx.runtime, agent, "pause", DEFAULT_OPTIONS));
  const mustWait = costly.length > 0 && !(await termsFor(db, ctx, "pause", costly, DEFAULT_OPTIONS)).grant;
  const isAccepted = ({ id }: AgentRow): boolean =>
    Array.isArray(acceptLoss) ? acceptLoss.includes(id) : acceptLoss;
  const left = costly.filter((agent) => mustWait || !isAccepted(agent));
  const spare = (agent: AgentRow): SparedAgent => ({
    ...asSpared(
      agent,
      `pausing it destroys its disk, which ${mustWait ? "needs an approval of its own" : "has not been accepted"}. It keeps running`,
    ),
    ...(!mustWait && { loss: lossOf(ctx.runtime, agent, "pause", DEFAULT_OPTIONS)?.description ?? "" }),
  });
  return {
    toPause: running.filter((agent) => !left.includes(agent)),
    spared: [...left.map(spare), ...(await endedWithSurvivors(db))],
  };
}

/** Only a running agent can be frozen, so ended agents with survivors are listed as spared. */
async function endedWithSurvivors(db: Reader): Promise<SparedAgent[]> {
  const rows = await db
    .select()
    .from(agents)
    .where(and(isNotNull(agents.endedAt), gt(agents.survivors, 0)));
  return rows.map((agent) => asSpared(agent, "it has ended, and only a kill stops what it left running"));
}

export async function pauseAllImpact(ctx: Context, acceptLoss: Acceptance): Promise<Impact> {
  const { toPause, spared } = await reachOfPauseAll(ctx.runtime.db, ctx, acceptLoss);
  return {
    ...(await impactOf(
      ctx,
      { verb: "pause", options: DEFAULT_OPTIONS, except: spared.map(({ id }) => id) },
      toPause,
    )),
    spared,
    unadopted: await findUnadopted(ctx),
  };
}

interface Braking {
  recorded: Recorded;
  spared: SparedAgent[];
  gateBatchId: string;
  isRepeat: boolean;
}

/** Sets the fleet's gate and every agent's in one transaction, so that no spawn can slip in between. */
async function brake(ctx: Context, reason: string | null, acceptLoss: Acceptance): Promise<Braking> {
  const order = { verb: "pause", reason, options: DEFAULT_OPTIONS } as const;
  const braking = await writeFor(ctx, async (tx) => {
    const earlier = await loadFleetGate(tx);
    // A repeated Pause all joins the same batch, so that one Unpause all brings everything back.
    const gate = earlier ?? {
      by: ctx.actor,
      reason,
      at: new Date().toISOString(),
      batchId: newId("batch"),
    };
    const { batchId } = gate;
    await tx.insert(fleetGate).values({ gate }).onConflictDoNothing();
    const { toPause, spared } = await reachOfPauseAll(tx, ctx, acceptLoss);
    const except = spared.map(({ id }) => id);
    const sparing = spared.length > 0 ? `, sparing ${listSome(spared.map(({ name }) => name))}` : "";
    await appendEvent(tx, ctx, {
      type: "fleet.paused",
      verb: "pause",
      reason,
      summary: `${ctx.actor.name} paused the whole fleet${sparing}. Nothing may be spawned or woken.`,
      data: { batchId, spared: except, acceptLoss },
    });
    const recorded = await recordBatch(tx, ctx, toPause, { ...order, batchId, except });
    return { recorded, spared, gateBatchId: batchId, isRepeat: earlier !== null };
  });
  ctx.runtime.supervisor.advanceSoon();
  return braking;
}

/** The fleet is paused first, so that the search for other agent CLIs delays no freeze. */
export async function pauseAll(ctx: Context, rawInput: unknown): Promise<BatchView> {
  authorize(ctx, "pause the whole fleet");
  const { reason, dryRun, acceptLoss, ...input } = parseInput(pauseAllSchema, rawInput);
  if (dryRun) return dryRunOf(await pauseAllImpact(ctx, acceptLoss));
  const first = await brake(ctx, reason, acceptLoss);
  const included = await includeUnadopted(ctx, input.includeUnadopted, reason);
  const { recorded, spared } = included.length > 0 ? await brake(ctx, reason, acceptLoss) : first;
  const unadopted = await findUnadopted(ctx);
  const { gateBatchId: batchId, isRepeat } = first;
  await writeFor(ctx, (tx) => logSpared(tx, ctx, { verb: "pause", batchId, spared, unadopted, isRepeat }));
  const operationIds = unique([...first.recorded.operationIds, ...recorded.operationIds]);
  const both = { ...recorded, operationIds, repeated: first.recorded.repeated };
  return { ...(await viewRecorded(ctx, both)), spared, unadopted };
}
