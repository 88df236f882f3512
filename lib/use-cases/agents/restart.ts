import { z } from "zod";
import { isConversational } from "@/lib/lifecycle/runs/can-be-asked";
import { successorCliState } from "@/lib/lifecycle/runs/cli-state";
import { driverOf } from "@/lib/lifecycle/runs/driver";
import { briefingFrom } from "@/lib/lifecycle/runs/handoff";
import { findLaunch } from "@/lib/lifecycle/runs/launch-file";
import { authorize } from "@/lib/model/authorize";
import type { Restarted } from "@/lib/model/shapes/inspection";
import { agentCall } from "@/lib/runtime/replicas/owner-call";
import type { Context } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { getAgent } from "@/lib/store/agents";
import { appendEvent } from "@/lib/store/log/append";
import { loadText } from "@/lib/store/log/texts";
import { queueMessage } from "@/lib/store/messages";
import { CurfewError } from "@/lib/util/errors";
import { label, parseInput, reasonText } from "@/lib/util/parse";
import { pollUntil } from "@/lib/util/wait";
import { driftOf, restoreAndRecord } from "./restore";
import { spawnAgent } from "./spawn";

export const restartSchema = z.object({
  name: label.optional(),
  callerEnv: z.unknown().optional(),
  restore: z.boolean().optional().describe("First put the snapshot's files back, overwriting nothing."),
  reason: reasonText,
});

const SNAPSHOT_WAIT_MS = 30_000;

/** A new agent on the same directory, with the same command, whose first message is the handoff. */
export async function restartFromRescue(ctx: Context, agentId: string, input: unknown): Promise<Restarted> {
  authorize(ctx, "restart ended agents");
  return restart.for(ctx, await getAgent(ctx.runtime.db, agentId), parseInput(restartSchema, input));
}

export const restart = agentCall(
  "restart",
  async (
    ctx,
    ended,
    { name, callerEnv, restore, reason }: z.output<typeof restartSchema>,
  ): Promise<Restarted> => {
    const { runtime } = ctx;
    if (!ended.endedAt)
      throw new CurfewError(
        "FAILED_PRECONDITION",
        `${ended.name} is still on the fleet: it is ${ended.phase}.`,
        "Wake or unpause it instead.",
      );
    if (ended.gate)
      throw new CurfewError(
        "FAILED_PRECONDITION",
        `${ended.name} was paused by ${ended.gate.by.name}.`,
        "Unpause it first.",
      );
    if (ended.wakeObstacle)
      throw new CurfewError(
        "FAILED_PRECONDITION",
        `${ended.name} cannot be started again. ${ended.wakeObstacle}`,
        "Spawn a new agent on its directory.",
      );
    // Waits for the snapshot, because the new agent might overwrite the work.
    const isSaved = async (): Promise<boolean> => !(await getAgent(runtime.db, ended.id)).pendingRescue;
    if (!(await pollUntil(isSaved, { timeoutMs: SNAPSHOT_WAIT_MS })))
      throw new CurfewError(
        "FAILED_PRECONDITION",
        `The rescue snapshot of ${ended.name} is still being taken.`,
        "Try again once `curfew rescue` shows it.",
      );

    const saved = await getAgent(runtime.db, ended.id);
    const restored = restore ? await restoreAndRecord(ctx, saved, reason) : undefined;
    const drift = await driftOf(ctx, saved);

    const launch = findLaunch(runtime.home, ended.id);
    const talks = isConversational(runtime, ended);
    const handoff = talks ? await loadText(runtime.db, ended.handoffHash) : null;
    const { command, directory: cwd, harness, workspace, kind } = ended;
    const spawnInput = {
      ...{
        name: name ?? ended.name,
        // The command in the database has variables' names, not their values, so the launch file's is preferred.
        command: (!ended.adopted && launch?.command) || command,
        cwd,
        harness,
        workspace,
        kind,
        issue: ended.issue ?? undefined,
        protected: ended.protected,
        budget: ended.budget ?? undefined,
      },
      backend: talks ? runtime.backends.withTerminal(ended.backend) : ended.backend,
      ...(driverOf(runtime, ended).isLocal
        ? { callerEnv: launch?.env ?? callerEnv }
        : { env: launch?.env, image: launch?.image }),
      reason: `Takes over from ${ended.id}.`,
    };
    const spawned = await spawnAgent(ctx, spawnInput, {
      demo: ended.demo,
      mode: handoff ? "fresh" : "first",
      inherited: { command, cliState: successorCliState(ended) },
    });
    await write(runtime, async (tx) => {
      if (!spawned.agent) return;
      await appendEvent(tx, ctx, {
        type: "rescue.restarted",
        reason,
        agent: ended,
        summary: `A new agent, ${spawned.agent.id}, took over its directory.`,
      });
      if (handoff)
        await queueMessage(tx, ctx, await getAgent(tx, spawned.agent.id), { text: briefingFrom(handoff) });
    });
    return { ...spawned, drift, restored };
  },
);
