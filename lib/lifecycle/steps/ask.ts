import { and, count, eq } from "drizzle-orm";
import { events, type MessageRow } from "@/db/schema";
import { whyCannotBeAsked } from "@/lib/lifecycle/runs/can-be-asked";
import { activityOf } from "@/lib/lifecycle/runs/driver";
import { interrupt, OBSTACLES, type View, viewTerminal } from "@/lib/lifecycle/runs/terminal";
import { currentStepIndex } from "@/lib/model/progress";
import { messagesOfOperation, queueMessage } from "@/lib/store/messages";
import { logFor, updateOperation } from "@/lib/store/operations";
import { type Clock, msSince } from "@/lib/util/clock";
import { messageOf } from "@/lib/util/errors";
import { formatDuration } from "@/lib/util/format";
import type { StepContext, StepFunction, StepResult } from "./step";

export type AskState =
  /** It has received the message, and is back at its input box. */
  | { state: "answered"; view: View; sent: MessageRow }
  | { state: "pending" | "stuck" | "unreachable"; detail: string };

/** A CLI takes a moment to show that it has begun. */
const TURN_START_MS = 1500;

/** A CLI that has just started has yet to draw its input box. */
const STARTUP_MS = 10_000;
const MAX_INTERRUPTS = 3;

export function stepAgeMs({ runtime, operation: { steps } }: StepContext): number {
  return msSince(runtime.clock, new Date(steps[currentStepIndex(steps)]?.startedAt ?? ""));
}

/** Lets a turn run for a while, then interrupts it. Returns null when the message should be typed anyway. */
async function waitOrInterrupt(context: StepContext, view: View): Promise<AskState | null> {
  const { runtime, operation, agent, abort, report } = context;
  if (stepAgeMs(context) < (runtime.harnesses.of(agent).limits ?? runtime.config.limits).turn)
    return { state: "pending", detail: "Letting it finish its turn." };
  const isOwn = and(eq(events.operationId, operation.id), eq(events.type, "agent.interrupted"));
  const [earlier] = await runtime.db.select({ count: count() }).from(events).where(isOwn);
  if (!runtime.harnesses.of(agent).prompt?.interruptKeys.length || (earlier?.count ?? 0) >= MAX_INTERRUPTS)
    return null;
  const detail = "Interrupted its turn, so that it can answer.";
  await report({
    detail,
    commit: (tx) => logFor(tx, operation, agent, { type: "agent.interrupted", summary: detail }),
  });
  await interrupt(runtime, agent, view, abort);
  return { state: "pending", detail };
}

async function begin(context: StepContext, view: View, purpose: string, text: string): Promise<AskState> {
  const { runtime, operation, agent, report } = context;
  if (view.isBusy && view.state !== "menu") {
    const waiting = await waitOrInterrupt(context, view);
    if (waiting) return waiting;
  }
  if (view.state === "unrecognised" && view.isBusy)
    return { state: "pending", detail: "Letting it finish its turn." };
  if (view.state === "unrecognised" && !agent.conversation?.hasMessages) {
    const isStarting = Date.now() - agent.runStartedAt.getTime() < STARTUP_MS;
    return isStarting
      ? { state: "pending", detail: "Waiting for its input box." }
      : { state: "unreachable", detail: "it shows no input box" };
  }
  if (view.state === "closed" || view.state === "shell")
    return { state: "unreachable", detail: "it is no longer in its terminal" };
  if (view.state !== "ready") return { state: "stuck", detail: OBSTACLES[view.state] };
  const detail = `Sending the ${purpose} request.`;
  await report({
    detail,
    commit: async (tx) =>
      void (await queueMessage(tx, operation, agent, { text, purpose, operationId: operation.id })),
  });
  runtime.supervisor.advanceSoon();
  return { state: "pending", detail };
}

function follow(view: View, sent: MessageRow, clock: Clock): AskState {
  const { status, detail, purpose, movedAt } = sent;
  if (status === "unconfirmed" || status === "withdrawn")
    return { state: "stuck", detail: `The ${purpose} request did not get through. ${detail}` };
  if (status !== "delivered")
    return { state: detail ? "stuck" : "pending", detail: detail ?? `Sending the ${purpose} request.` };
  if (view.state === "menu") return { state: "stuck", detail: OBSTACLES.menu };
  const isBack = !view.isBusy && (view.state === "ready" || view.state === "draft");
  if (isBack && msSince(clock, movedAt) > TURN_START_MS) return { state: "answered", view, sent };
  return { state: "pending", detail: `It has the ${purpose} request. Waiting for its answer.` };
}

/** Sends a message to the agent once, however often the step runs, and returns how the exchange stands. */
export async function ask(context: StepContext, purpose: string, text: string): Promise<AskState> {
  const { runtime, operation, agent } = context;
  const cause = whyCannotBeAsked(runtime, agent);
  if (cause) return { state: "unreachable", detail: cause };
  const view = await viewTerminal(runtime, agent).catch(messageOf);
  if (typeof view === "string") return { state: "stuck", detail: `Its terminal cannot be read. ${view}` };
  const sent = (await messagesOfOperation(runtime.db, operation.id)).find(
    (message) => message.purpose === purpose,
  );
  const asking = sent ? follow(view, sent, runtime.clock) : await begin(context, view, purpose, text);
  // Its silence counts only while Curfew is waiting for the agent, and not the other way round.
  if (sent && asking.state !== "answered" && view.state !== "menu" && sent.status !== "queued")
    runtime.vitals.of(agent).awaitAnswer();
  const { reply } = runtime.config.limits;
  // The step may have spent its time waiting for children, or for a person.
  const waitedMs = sent
    ? msSince(runtime.clock, sent.movedAt)
    : view.state === "unrecognised"
      ? stepAgeMs(context)
      : 0;
  if (asking.state !== "pending" || waitedMs < reply) return asking;
  return { state: "stuck", detail: `It has not answered within ${formatDuration(reply)}.` };
}

export function waitOrBlock(asking: Extract<AskState, { detail: string }>): StepResult {
  return asking.state === "stuck"
    ? { status: "blocked", blockedOn: "answer", detail: asking.detail }
    : { status: "waiting", detail: asking.detail };
}

/** Escalates a graceful kill to force if the agent has become unresponsive. */
export function orEscalate(step: StepFunction): StepFunction {
  return async (context) => {
    const { runtime, operation, agent } = context;
    const { options } = operation;
    if (options.escalated) return { status: "skipped", detail: "The kill escalated to force." };
    const isDue =
      options.escalate && !whyCannotBeAsked(runtime, agent) && activityOf(runtime, agent) === "unresponsive";
    if (!isDue) return step(context);
    if (options.escalationNeedsApproval) {
      if (await context.forceApproval.wasAsked()) return step(context);
      const asking = "It is unresponsive. Force has a stricter rule, so Curfew has asked for its approval.";
      await context.report({ detail: asking, commit: context.forceApproval.ask });
      return { status: "waiting", detail: asking };
    }
    const detail = `It is unresponsive, so the kill escalates to force. ${runtime.vitals.of(agent).reading.evidence}`;
    return {
      status: "skipped",
      detail,
      warnings: [detail],
      commit: async (tx) => {
        await updateOperation(tx, operation.id, { options: { ...options, escalated: true } });
        await logFor(tx, operation, agent, { type: "operation.escalated", summary: detail });
      },
    };
  };
}
