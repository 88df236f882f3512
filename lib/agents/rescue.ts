import { z } from "zod";
import { authorize } from "@/lib/auth/authorize";
import { briefingFrom } from "@/lib/conversations/handoff";
import { queueMessage } from "@/lib/conversations/messages";
import { isConversational } from "@/lib/conversations/reach";
import { CurfewError, messageOf } from "@/lib/errors";
import type { Diff } from "@/lib/git/diff";
import { appendEvent } from "@/lib/log/append";
import { loadText } from "@/lib/log/texts";
import { agentCall } from "@/lib/replicas/owner-call";
import { type Context, write } from "@/lib/runtime/runtime";
import { label, parseInput, plainText, reasonText } from "@/lib/util/parse";
import { findLaunch } from "./launch-file";
import { hasEnded } from "./phases";
import { branchOf, diffOf, onKeeper, patchOf } from "./snapshot";
import { spawnAgent } from "./spawn";
import { driverOf, getAgent } from "./store";
import { type AgentView, viewOneAgent } from "./view";

/** All that an agent left when it last stopped. */
export interface RescueView {
  agent: AgentView;
  rescueRef: string | null;
  repository: string | null;
  /** Its uncommitted work. Null where there is no snapshot, or it can no longer be read. */
  diff: Diff | null;
  /** Why the snapshot cannot be read. */
  trouble: string | null;
  screen: string | null;
  handoff: string | null;
}

export async function showRescue(ctx: Context, agentId: string): Promise<RescueView> {
  authorize(ctx, "look into agents");
  const { db } = ctx.runtime;
  const agent = await getAgent(db, agentId);
  const diff = agent.rescue && (await onKeeper(ctx, diffOf, agent).catch(messageOf));
  return {
    agent: await viewOneAgent(ctx.runtime, agent),
    rescueRef: agent.rescue?.ref ?? null,
    repository: agent.rescue?.repository ?? null,
    diff: typeof diff === "string" ? null : diff,
    trouble: typeof diff === "string" ? diff : null,
    screen: await loadText(db, agent.screenHash),
    handoff: await loadText(db, agent.handoffHash),
  };
}

/** The snapshot's changes as a patch that `git apply` takes, binary files included. */
export async function rescuePatch(ctx: Context, agentId: string): Promise<Uint8Array<ArrayBuffer>> {
  authorize(ctx, "look into agents");
  return new Uint8Array(await onKeeper(ctx, patchOf, await getAgent(ctx.runtime.db, agentId)));
}

export const branchSchema = z.object({
  branch: plainText(200).min(1, "must not be empty"),
  reason: reasonText,
});

export async function rescueToBranch(
  ctx: Context,
  agentId: string,
  input: unknown,
): Promise<{ branch: string }> {
  authorize(ctx, "rescue work");
  const { branch, reason } = parseInput(branchSchema, input);
  const agent = await getAgent(ctx.runtime.db, agentId);
  await onKeeper(ctx, branchOf, agent, branch);
  await write(ctx.runtime, (tx) =>
    appendEvent(tx, ctx, {
      type: "rescue.branched",
      reason,
      agent,
      summary: `Its rescue snapshot was put on branch ${branch}.`,
    }),
  );
  return { branch };
}

export const restartSchema = z.object({
  name: label.optional(),
  callerEnv: z.unknown().optional(),
  reason: reasonText,
});

/** A new agent on the same directory, with the same command, whose first message is the handoff. */
export async function restartFromRescue(
  ctx: Context,
  agentId: string,
  input: unknown,
): Promise<{ agent: AgentView | null }> {
  authorize(ctx, "restart ended agents");
  return restart.for(ctx, await getAgent(ctx.runtime.db, agentId), parseInput(restartSchema, input));
}

export const restart = agentCall(
  "restart",
  async (ctx, ended, { name, callerEnv, reason }: z.output<typeof restartSchema>) => {
    const { runtime } = ctx;
    if (!hasEnded(ended))
      throw new CurfewError(
        "FAILED_PRECONDITION",
        `${ended.name} has not ended: it is ${ended.phase}.`,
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

    const launch = findLaunch(runtime.home, ended.id);
    const talks = isConversational(runtime, ended);
    const handoff = talks ? await loadText(runtime.db, ended.handoffHash) : null;
    const { command, directory: cwd, harness, workspace, kind } = ended;
    const request = {
      ...{
        name: name ?? ended.name,
        command,
        cwd,
        harness,
        workspace,
        kind,
        issue: ended.issue ?? undefined,
        protected: ended.protected,
      },
      backend: talks ? runtime.backends.withTerminal(ended.backend) : ended.backend,
      ...(driverOf(runtime, ended).capabilities.local
        ? { callerEnv: launch?.env ?? callerEnv }
        : { env: launch?.env, image: launch?.image }),
      reason: `Takes over from ${ended.id}.`,
    };
    const spawned = await spawnAgent(ctx, request, { demo: ended.demo, mode: handoff ? "fresh" : "first" });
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
    return spawned;
  },
);
