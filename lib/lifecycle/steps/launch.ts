import type { AgentRow } from "@/db/schema";
import type { PendingLaunch, StoredConversation } from "@/db/types";
import { isUnreachable } from "@/lib/backends/drivers/unreachable";
import { isConversational } from "@/lib/lifecycle/runs/can-be-asked";
import { hasAdoptedCommand, withFreshCliState } from "@/lib/lifecycle/runs/cli-state";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { briefingFrom } from "@/lib/lifecycle/runs/handoff";
import { completeLaunch, newConversation } from "@/lib/lifecycle/runs/launch";
import { loadLaunch } from "@/lib/lifecycle/runs/launch-file";
import { presentAgents } from "@/lib/lifecycle/runs/present";
import { isResumable, planResume, wouldRegainRights } from "@/lib/lifecycle/runs/resume-plan";
import { isKeptAfterExit, isLive } from "@/lib/model/phases";
import { requireDiskSpace } from "@/lib/runtime/disk";
import type { Runtime } from "@/lib/runtime/runtime";
import { agentAt, requireFreeName, updateAgent } from "@/lib/store/agents";
import { requireRoomUnderCap } from "@/lib/store/cap";
import { requireOpenFleet } from "@/lib/store/gates";
import { loadText } from "@/lib/store/log/texts";
import { queueMessage } from "@/lib/store/messages";
import { countEarlierRunning } from "@/lib/store/operations";
import { CurfewError, explain } from "@/lib/util/errors";
import { processCount } from "@/lib/util/format";
import { newId } from "@/lib/util/ids";
import { CARRY_ON, wasCutShort } from "./carry-on";
import { restartContainers } from "./containers";
import { warnOfMissingWork } from "./missing-work";
import { requireNoDuplicate } from "./other-tool";
import type { StepContext, StepResult } from "./step";

/** A machine that has just booted is busy, and an agent CLI's start is heavy. */
const RESTORES_AT_ONCE = 3;

/** Someone may have resumed it by hand meanwhile. */
async function liveAgentIn(
  runtime: Runtime,
  { id, file }: StoredConversation,
): Promise<AgentRow | undefined> {
  // Some CLIs name a conversation the same in every directory, and keep no file for it.
  if (!file) return undefined;
  return (await presentAgents(runtime)).find(
    (other) => isLive(other) && other.adopted && other.conversation?.id === id,
  );
}

/** An agent CLI that was adopted from an ordinary terminal needs a backend that has one. */
function backendToReturnOn(runtime: Runtime, agent: AgentRow): string {
  const needsTerminal = isConversational(runtime, agent) && !runtime.backends.driver(agent.backend).terminal;
  return needsTerminal ? runtime.backends.withTerminal(agent.backend) : agent.backend;
}

/** An agent is stopped only if it could be started again: its directory and command must still exist. */
export async function requireRestartable(runtime: Runtime, agent: AgentRow): Promise<void> {
  try {
    await runtime.backends
      .driver(backendToReturnOn(runtime, agent))
      .validate(loadLaunch(runtime.home, agent.id), { ...runOf(agent), origin: agent.origin });
    const successor = agent.origin && (await agentAt(runtime.db, agent.backend, agent.origin));
    if (successor && successor.id !== agent.id)
      throw new Error(`It has been adopted again, as ${successor.name}.`);
  } catch (error) {
    if (isUnreachable(error)) throw error;
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `${agent.name} could not be started again. ${explain(error)}`,
      "Nothing was changed.",
    );
  }
}

export async function checkWayBack({ runtime, agent }: StepContext): Promise<StepResult> {
  await requireRestartable(runtime, agent);
  const losesConversation =
    isConversational(runtime, agent) && !isResumable(runtime, agent) && driverOf(runtime, agent).isLocal;
  const lost = hasAdoptedCommand(agent)
    ? "Its script will run again from the start, so Curfew cannot resume its conversation."
    : "Its conversation cannot be resumed. It can come back only with --fresh, in a new one.";
  const regains =
    "Its command would undo the lowering of its permissions, so it can come back only with --fresh.";
  const warnings = wouldRegainRights(runtime, agent) ? [regains] : losesConversation ? [lost] : [];
  return { status: "succeeded", detail: "Its command, directory and environment are on record.", warnings };
}

export async function launch(context: StepContext): Promise<StepResult> {
  const { runtime, operation, report } = context;
  // After a crash the launch has already been completed.
  if (isLive(context.agent)) return { status: "succeeded", detail: "Started again." };
  if (context.agent.pendingRescue)
    return { status: "waiting", detail: "The work that it left is being saved first." };
  const isOneOfMany = context.agent.interrupted || operation.actor.type === "schedule";
  if (isOneOfMany && (await countEarlierRunning(runtime.db, operation)) >= RESTORES_AT_ONCE)
    return { status: "waiting", detail: "Waiting its turn: a few are started at a time.", retryMs: 500 };
  const agent = await withFreshCliState(runtime, context.agent);
  requireDiskSpace(runtime);
  await requireRestartable(runtime, agent);
  await requireNoDuplicate(context);
  const plan = await planResume(runtime, agent, operation.options);
  if (plan.kind === "lost") {
    const fresh = `Start a new conversation${agent.handoffHash ? " from its handoff" : ""} with --fresh${isResumable(runtime, agent) && !wouldRegainRights(runtime, agent) ? ", or name one with --conversation" : ""}.`;
    return { status: "failed", detail: `${plan.detail} It was not started. ${fresh}` };
  }
  const twin = plan.kind === "resume" && (await liveAgentIn(runtime, plan.conversation));
  if (twin)
    return {
      status: "failed",
      detail: `${twin.name} already runs in its conversation. It was not started. Stop that one, or use --fresh.`,
    };
  if (agent.handle) await driverOf(runtime, agent).release(runOf(agent));

  const containers = await restartContainers(context);
  const missingWork = await warnOfMissingWork(context);

  const handoff = plan.kind === "fresh" ? await loadText(runtime.db, agent.handoffHash) : null;
  // A pause promises that the agent carries on, even where it had to be stopped.
  const carriesOn =
    (operation.options.continue ?? operation.verb === "unpause") &&
    plan.kind === "resume" &&
    (await wasCutShort(runtime, agent));
  const detail = carriesOn ? `${plan.detail} It is told to carry on with its turn.` : plan.detail;
  const mode = plan.kind === "restart" ? "first" : plan.kind;
  const conversation =
    plan.kind === "resume"
      ? plan.conversation
      : newConversation(
          runtime.harnesses.of(agent),
          loadLaunch(runtime.home, agent.id),
          mode,
          hasAdoptedCommand(agent),
        );
  const { actor, channel, id: operationId } = operation;
  const pendingLaunch: PendingLaunch = {
    from: agent.phase,
    wasKept: isKeptAfterExit(agent),
    actor,
    channel,
    operationId,
    mode,
    conversation,
  };
  await report({
    detail,
    receipt: containers.receipt,
    commit: async (tx) => {
      await requireOpenFleet(tx);
      await requireRoomUnderCap(tx, agent.workspace);
      if (agent.endedAt) await requireFreeName(tx, agent);
      const run = {
        runId: newId("run"),
        runStartedAt: new Date(),
        backend: backendToReturnOn(runtime, agent),
        handle: null,
      };
      await updateAgent(tx, agent.id, {
        ...run,
        phase: "starting",
        survivors: 0,
        endedAt: null,
        uncopied: false,
        pendingLaunch,
      });
      if (handoff)
        await queueMessage(tx, operation, agent, { text: briefingFrom(handoff), purpose: "briefing" });
      if (carriesOn) await queueMessage(tx, operation, agent, { text: CARRY_ON, purpose: "carry-on" });
    },
  });
  const failure = await completeLaunch(runtime, agent.id);
  const warnings =
    agent.survivors > 0
      ? [`Its earlier run's ${processCount(agent.survivors)} still ran, and stay with it.`]
      : [];
  return failure
    ? { status: "failed", detail: failure }
    : { status: "succeeded", detail, warnings: [...warnings, ...containers.warnings, ...missingWork] };
}
