import { z } from "zod";
import type { Reader, Transaction } from "@/db/database";
import type { AgentRow } from "@/db/schema";
import { mayKillWithoutApproval } from "@/lib/lifecycle/requests/ending-input";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { deleteLaunch } from "@/lib/lifecycle/runs/launch-file";
import { presentAgents } from "@/lib/lifecycle/runs/present";
import { authorize } from "@/lib/model/authorize";
import { can } from "@/lib/model/permissions";
import type { AgentPage } from "@/lib/model/shapes/agents";
import { matchesScope } from "@/lib/model/targets";
import { agentCall } from "@/lib/runtime/replicas/owner-call";
import type { Context } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { childrenOf, endRun, getAgent, interruptedAgents } from "@/lib/store/agents";
import { appendEvent } from "@/lib/store/log/append";
import { withdrawMessages } from "@/lib/store/messages";
import { awaitsApproval, holdingOperation } from "@/lib/store/operations";
import { deleteRunRecord } from "@/lib/store/run-records";
import { resolveTargets } from "@/lib/store/targets";
import { keyBy } from "@/lib/util/collections";
import { CurfewError } from "@/lib/util/errors";
import { LIMITS } from "@/lib/util/limits";
import { parseInput, plainText, reasonText } from "@/lib/util/parse";
import { candidatesOn } from "./adoptable";
import { scopeSchema } from "./list";
import { instanceOf } from "./standing-of-found";
import { viewAgents } from "./view";

export const dismissSchema = z
  .strictObject({
    ...scopeSchema.shape,
    targets: z.array(plainText(300)).max(LIMITS.targets).default([]),
    interrupted: z.boolean().default(false).describe("Every interrupted agent."),
    reason: reasonText,
    dryRun: z.boolean().default(false),
  })
  .refine(
    ({ targets, interrupted }) => targets.length > 0 !== interrupted,
    "Name agents, or all that were interrupted",
  );

async function requireDismissable(db: Reader, agent: AgentRow): Promise<void> {
  const refuse = (problem: string, hint: string): CurfewError =>
    new CurfewError("FAILED_PRECONDITION", `${agent.name} cannot be taken off the fleet: ${problem}.`, hint);
  if (agent.endedAt) throw refuse("it has left it already", "`curfew ls` lists those that are on it.");
  if ((await holdingOperation(db, agent.id)) || (await awaitsApproval(db, agent.id)))
    throw refuse("something is being done to it, or waits for approval", "Wait for that, or cancel it.");
  if (agent.interrupted) return;
  if (agent.gate || agent.frozen) throw refuse("it is paused", "Unpause it first.");
  if (agent.phase !== "running") throw refuse(`it is ${agent.phase}`, "Wake it first, or kill it.");
  if (!agent.adopted) throw refuse("Curfew started it", "Hibernate or kill it instead.");
  if ((await childrenOf(db, [agent.id])).some(({ endedAt }) => !endedAt))
    throw refuse("agents that it started are on it", "Stop those first.");
}

/** Adopted again, it could get another owner or lose its protection, which would be a way round an approval. */
async function requireMayDismiss(ctx: Context, agent: AgentRow): Promise<void> {
  if (agent.interrupted || can(ctx, "change the settings") || (await mayKillWithoutApproval(ctx, agent)))
    return;
  throw new CurfewError(
    "PERMISSION_DENIED",
    `You need approval to end ${agent.name}, so you may not take it off the fleet either.`,
    "Ask an admin.",
  );
}

async function recordDismissal(
  tx: Transaction,
  ctx: Context,
  agent: AgentRow,
  reason: string | null,
  changes: Partial<AgentRow>,
): Promise<void> {
  await endRun(tx, agent.id, {
    phase: "exited",
    endedAt: new Date(),
    interrupted: false,
    gate: null,
    ...changes,
  });
  await withdrawMessages(tx, agent.id);
  const summary = agent.interrupted
    ? "Dismissed after it was interrupted."
    : "Taken off the fleet, and left running.";
  await appendEvent(tx, ctx, { type: "agent.dismissed", agent, reason, summary });
}

/** What its backend would offer, were the agent not on the fleet. */
async function instancesOf({ runtime }: Context, agent: AgentRow): Promise<string[]> {
  const present = await presentAgents(runtime);
  const offered = async (known: AgentRow[]): Promise<string[]> =>
    (await candidatesOn(runtime, agent.backend, known)).map(instanceOf);
  const [before, without, after] = [
    await offered(present),
    await offered(present.filter(({ id }) => id !== agent.id)),
    await offered(present),
  ];
  return without.filter((instance) => !before.includes(instance) && !after.includes(instance));
}

export const takeOffFleet = agentCall("dismiss", (ctx, { id }, reason: string | null) => {
  const { runtime } = ctx;
  const { mutex } = runtime.supervisor;
  return mutex.runExclusive(id, async (): Promise<void> => {
    const agent = await getAgent(runtime.db, id);
    await requireDismissable(runtime.db, agent);
    if (agent.interrupted)
      return write(runtime, (tx) => recordDismissal(tx, ctx, agent, reason, { survivors: agent.survivors }));
    const driver = driverOf(runtime, agent);
    const wasWoken = agent.runStartedAt > agent.createdAt;
    const obstacle =
      wasWoken &&
      (driver.whyNotLeftRunning
        ? driver.whyNotLeftRunning(runOf(agent))
        : "Curfew has started it again since it was adopted");
    if (obstacle)
      throw new CurfewError(
        "FAILED_PRECONDITION",
        `${agent.name} cannot be taken off the fleet: ${obstacle}.`,
        "Hibernate or kill it instead.",
      );
    const dismissal = { instances: await instancesOf(ctx, agent) };
    await write(runtime, async (tx) => {
      await requireDismissable(tx, await getAgent(tx, id));
      await recordDismissal(tx, ctx, agent, reason, { dismissal, handle: null });
    });
    deleteLaunch(runtime.home, id);
    deleteRunRecord(runtime.home, agent.runId);
    await driver.release(runOf(agent));
  });
});

/** Takes agents off the fleet and sends no signal: adopted ones that run, and interrupted ones. */
export async function dismissAgents(ctx: Context, input: unknown): Promise<AgentPage> {
  authorize(ctx, "dismiss agents");
  const { db, changes } = ctx.runtime;
  const { targets, interrupted, reason, dryRun, workspace, kind } = parseInput(dismissSchema, input);
  const found = interrupted
    ? (await interruptedAgents(db)).filter((agent) => matchesScope(agent, { workspace, kind }))
    : (await resolveTargets(db, targets, { workspace, kind })).flat();
  const named = [...keyBy(found, ({ id }) => id).values()];
  for (const agent of named) {
    await requireDismissable(db, agent);
    await requireMayDismiss(ctx, agent);
  }
  for (const agent of dryRun ? [] : named) await takeOffFleet.for(ctx, agent, reason);
  changes.publish("adoptable");
  const rows = await Promise.all(named.map(({ id }) => getAgent(db, id)));
  return { agents: await viewAgents(ctx.runtime, rows), next: null };
}
