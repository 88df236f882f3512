import { setTimeout as sleep } from "node:timers/promises";
import { completeLaunch } from "@/lib/agents/launch";
import { loadLaunch } from "@/lib/agents/launch-file";
import { isLive } from "@/lib/agents/phases";
import { driverOf, requireFreeName, runOf, updateAgent } from "@/lib/agents/store";
import { explain } from "@/lib/errors";
import { describeExit, processCount } from "@/lib/util/format";
import { newId } from "@/lib/util/ids";
import type { StepContext, StepResult } from "../step";

/** Long enough for a program that cannot start to have said so. */
const SETTLE_MS = 400;

/** No stop without a way back: its directory and command must still be there. */
export async function checkWayBack({ runtime, agent }: StepContext): Promise<StepResult> {
  try {
    await driverOf(runtime, agent).validate(loadLaunch(runtime.home, agent.id));
    return { status: "succeeded", detail: "Its command, directory and environment are on record." };
  } catch (error) {
    return {
      status: "failed",
      detail: `It was not stopped, because it could not be started again. ${explain(error)}`,
    };
  }
}

export async function launch({ runtime, operation, agent, report }: StepContext): Promise<StepResult> {
  const started: StepResult = { status: "succeeded", detail: "Started its command again, in its directory." };
  // After a crash the launch has already been completed.
  if (isLive(agent)) return started;
  const driver = driverOf(runtime, agent);
  await driver.validate(loadLaunch(runtime.home, agent.id));
  if (agent.handle) await driver.release(runOf(agent));

  const pendingLaunch = {
    from: agent.phase,
    actor: operation.actor,
    channel: operation.channel,
    operationId: operation.id,
  };
  await report({
    detail: "Starting.",
    commit: async (tx) => {
      if (agent.endedAt) await requireFreeName(tx, agent);
      await updateAgent(tx, agent.id, {
        phase: "starting",
        runId: newId("run"),
        handle: null,
        endedAt: null,
        pendingLaunch,
      });
    },
  });
  const failure = await completeLaunch(runtime, agent.id);
  return failure ? { status: "failed", detail: failure } : started;
}

export async function verifyRunning({ runtime, operation, agent, abort }: StepContext): Promise<StepResult> {
  const wasLeftAlone = operation.steps.some(({ name, status }) => name === "resume" && status === "skipped");
  if (wasLeftAlone) return { status: "skipped", detail: "It was not meant to run." };
  await sleep(SETTLE_MS, undefined, { signal: abort });
  const driver = driverOf(runtime, agent);
  const observation = (await driver.observe([runOf(agent)])).get(agent.runId);
  if (observation?.state === "gone") {
    const exit = isLive(agent) ? observation.exit : agent.exit;
    return {
      status: "failed",
      detail: `It ended at once (${describeExit(exit)}). Its page has its last screen.`,
    };
  }
  const { processes } = await driver.inspect(runOf(agent));
  return {
    status: "succeeded",
    detail: `${processCount(processes.length)} running.`,
    receipt: {
      processes: processes.map(({ pid, name, start, memoryBytes, ports }) => ({
        pid,
        name,
        start,
        memoryBytes,
        ports,
      })),
    },
  };
}
