import { setTimeout as sleep } from "node:timers/promises";
import { and, eq, gte, inArray } from "drizzle-orm";
import { messages } from "@/db/schema";
import type { ReceiptProcess } from "@/db/types";
import type { ProcessDetail } from "@/lib/backends/drivers/contract";
import { Unreachable } from "@/lib/backends/drivers/unreachable";
import { isConversational } from "@/lib/lifecycle/runs/can-be-asked";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { viewTerminal } from "@/lib/lifecycle/runs/terminal";
import { isLive } from "@/lib/model/phases";
import { describeExit, formatDuration, processCount } from "@/lib/util/format";
import { tellToolOfWake } from "./other-tool";
import type { StepContext, StepResult } from "./step";
import { stepAgeMs } from "./step";

/** Long enough for a program that cannot start to have exited. */
const SETTLE_MS = 400;

/** If it has accepted a message in this run, a question on its screen comes from its work and not from start-up. */
async function hasTakenMessage({ runtime, agent }: StepContext): Promise<boolean> {
  const sent = and(
    eq(messages.agentId, agent.id),
    inArray(messages.status, ["submitted", "delivered"]),
    gte(messages.movedAt, agent.runStartedAt),
  );
  return (await runtime.db.select({ id: messages.id }).from(messages).where(sent).limit(1)).length > 0;
}

/** An agent CLI is ready once it shows its input box. One that stops at a question before that is not. */
async function awaitReady(context: StepContext): Promise<StepResult | string> {
  const { runtime, operation, agent } = context;
  const isRelaunched = agent.runStartedAt >= operation.createdAt;
  if (!isRelaunched || !isConversational(runtime, agent) || operation.options.waived?.includes("readiness"))
    return "";
  const { state } = await viewTerminal(runtime, agent);
  if (state === "ready" || state === "draft") return " It shows its input box.";
  if (state === "menu") {
    const { signal } = runtime.vitals.of(agent);
    // Its command's own first prompt may have led to the question.
    const isAtWork = signal?.activity === "working" || (signal?.activity === "waiting" && signal.hasMessages);
    if (isAtWork || (await hasTakenMessage(context))) return " It is asking a question.";
    // So that the question can be answered as soon as the block is seen.
    runtime.supervisor.observeSoon(agent);
    return {
      status: "blocked",
      blockedOn: "readiness",
      detail: "It stopped at a question as it started, and is not ready. Answer it on the agent's page.",
    };
  }
  const { ready } = runtime.config.limits;
  if (stepAgeMs(context) < ready) return { status: "waiting", detail: "Waiting until it is ready." };
  return {
    status: "blocked",
    blockedOn: "readiness",
    detail: `It runs, but has not shown its input box within ${formatDuration(ready)}.`,
  };
}

/** Without their command lines, which may hold secrets. */
function toReceiptProcesses(processes: ProcessDetail[]): ReceiptProcess[] {
  return processes.map(({ pid, name, start, memoryBytes, ports }) => ({
    pid,
    name,
    start,
    memoryBytes,
    ports,
  }));
}

export async function verifyRunning(context: StepContext): Promise<StepResult> {
  const { runtime, operation, agent, abort } = context;
  const wasLeftAlone = operation.steps.some(({ name, status }) => name === "resume" && status === "skipped");
  if (wasLeftAlone) return { status: "skipped", detail: "It was not meant to run." };
  await sleep(Math.max(0, SETTLE_MS - stepAgeMs(context)), undefined, { signal: abort });
  const driver = driverOf(runtime, agent);
  const observation = (await driver.observe([runOf(agent)])).get(agent.runId);
  if (observation?.state === "unknown") throw new Unreachable(observation.cause);
  if (observation?.state === "gone") {
    runtime.supervisor.observeSoon(agent);
    const exit = isLive(agent) ? observation.exit : agent.exit;
    return {
      status: "failed",
      detail: `It ended at once (${describeExit(exit)}). Its page has its last screen.`,
    };
  }
  const readiness = await awaitReady(context);
  if (typeof readiness !== "string") return readiness;
  const { processes } = await driver.inspect(runOf(agent));
  return {
    status: "succeeded",
    detail: `${processCount(processes.length)} running.${readiness}`,
    warnings: await tellToolOfWake(context),
    receipt: {
      processes: toReceiptProcesses(processes),
    },
  };
}
