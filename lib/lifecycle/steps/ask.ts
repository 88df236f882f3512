import type { MessageRow } from "@/db/schema";
import { isUnreachable } from "@/lib/backends/drivers/unreachable";
import { whyCannotBeAsked } from "@/lib/lifecycle/runs/can-be-asked";
import { endsWithAnswerTo, lastTurnOf } from "@/lib/lifecycle/runs/last-turns";
import { loopingSince, modelTroubleOf } from "@/lib/lifecycle/runs/model-trouble";
import { OBSTACLES, type View, viewTerminal } from "@/lib/lifecycle/runs/terminal";
import { messagesOfOperation, queueMessage, undeliveredOf } from "@/lib/store/messages";
import { msSince } from "@/lib/util/clock";
import { messageOf } from "@/lib/util/errors";
import { formatDuration } from "@/lib/util/format";
import { bestEffort } from "@/lib/util/wait";
import { declineQuestion, interruptTurn } from "./end-turn";
import type { StepContext } from "./step";
import { stepAgeMs } from "./step";

type AskState =
  /** It has received the message, and is back at its input box. */
  | { state: "answered"; view: View; sent: MessageRow }
  | { state: "pending"; detail: string; retryMs: number }
  /** `cause` is a clause. An agent that is `unreachable` cannot be asked at all. */
  | { state: "unanswered" | "unreachable"; cause: string };

/** A CLI takes a moment to show that it has begun. Until then, only its transcript can show that it has finished. */
const TURN_START_MS = 1500;

const LOOK_MS = { soonest: 25, whileTyping: 60, usual: 200 };

/** A CLI that has just started has yet to draw its input box. */
const STARTUP_MS = 10_000;

/** How long to wait for a terminal that cannot be read or typed into, which is often over in a moment. */
const OBSTACLE_MS = 20_000;

const pending = (detail: string, retryMs = LOOK_MS.usual): AskState => ({
  state: "pending",
  detail,
  retryMs,
});
const unanswered = (cause: string): AskState => ({ state: "unanswered", cause });

function heldUp({ runtime }: StepContext, waitedMs: number, detail: string): AskState {
  return waitedMs < Math.min(OBSTACLE_MS, runtime.config.limits.reply)
    ? pending(detail)
    : unanswered("its input box could not be reached");
}

/** Lets a turn run for a while, then interrupts it. Returns null when the message should be typed anyway. */
async function waitOrInterrupt(context: StepContext, view: View): Promise<AskState | null> {
  const { runtime, agent } = context;
  const { turn } = runtime.harnesses.of(agent).limits ?? runtime.config.limits;
  if (stepAgeMs(context) < turn && !loopingSince(runtime, agent))
    return pending("Letting it finish its turn.");
  const detail = "Interrupted its turn, so that it can answer.";
  return (await interruptTurn(context, view, detail)) ? pending(detail) : null;
}

async function begin(context: StepContext, view: View, purpose: string, text: string): Promise<AskState> {
  const { runtime, operation, agent, report } = context;
  if (view.state === "closed" || view.state === "shell")
    return { state: "unreachable", cause: "it is no longer in its terminal" };
  // Text that Curfew gave up on is cleared in a moment.
  if (view.state === "draft" && !runtime.vitals.of(agent).unsentText && !(await isBeingTyped(context)))
    return unanswered("unsent text is in its input box");
  const waiting = view.isBusy && (await waitOrInterrupt(context, view));
  if (waiting) return waiting;
  if (view.state === "unrecognised" && !view.isBusy && !agent.conversation?.hasMessages) {
    const isStarting = Date.now() - agent.runStartedAt.getTime() < STARTUP_MS;
    return isStarting
      ? pending("Waiting for its input box.")
      : { state: "unreachable", cause: "it shows no input box" };
  }
  if (view.state !== "ready") return heldUp(context, stepAgeMs(context), OBSTACLES[view.state]);
  const detail = `Sending the ${purpose} request.`;
  await report({
    detail,
    commit: async (tx) =>
      void (await queueMessage(tx, operation, agent, { text, purpose, operationId: operation.id })),
  });
  runtime.supervisor.advanceSoon();
  return pending(detail, LOOK_MS.whileTyping);
}

/** Somebody's message is half way into the input box. */
async function isBeingTyped({ runtime, agent }: StepContext): Promise<boolean> {
  const open = await undeliveredOf(runtime.db, agent.id);
  return open.some(({ status }) => status === "typed" || status === "submitted");
}

const isAtInputBox = ({ isBusy, state }: View): boolean =>
  !isBusy && (state === "ready" || state === "draft");

/** Its screen, if its transcript has the whole turn and it is still at its input box after that. */
async function viewAfterRecordedAnswer(
  { runtime, agent }: StepContext,
  sent: MessageRow,
): Promise<View | null> {
  if (!endsWithAnswerTo(await lastTurnOf(runtime, agent), sent)) return null;
  const view = await viewTerminal(runtime, agent);
  return isAtInputBox(view) ? view : null;
}

async function follow(context: StepContext, view: View, sent: MessageRow): Promise<AskState> {
  const { runtime, agent } = context;
  const { status, detail, purpose, movedAt } = sent;
  const waitedMs = msSince(runtime.clock, movedAt);
  if (status === "unconfirmed" || status === "withdrawn")
    return unanswered(`the ${purpose} request did not get through`);
  if (status !== "delivered" && detail) return heldUp(context, waitedMs, detail);
  if (status === "delivered") {
    if (view.state === "menu") return unanswered("it asked a question of its own");
    if (isAtInputBox(view)) {
      const after =
        waitedMs > TURN_START_MS
          ? view
          : await bestEffort(viewAfterRecordedAnswer(context, sent), TURN_START_MS);
      if (after) return { state: "answered", view: after, sent };
    }
    if (Number(loopingSince(runtime, agent)) > sent.createdAt.getTime())
      return unanswered("it went on looping");
  }
  // Its silence counts only while Curfew is waiting for the agent, and not the other way round.
  if (status !== "queued") runtime.vitals.of(agent).awaitAnswer();
  const { reply } = runtime.config.limits;
  if (waitedMs >= reply) return unanswered(`it did not answer within ${formatDuration(reply)}`);
  // The longer it has taken, the less a quick look gains.
  const soonestMs = status === "queued" || status === "typed" ? LOOK_MS.whileTyping : LOOK_MS.soonest;
  return pending(
    status === "delivered"
      ? `It has the ${purpose} request. Waiting for its answer.`
      : `Sending the ${purpose} request.`,
    Math.min(Math.max(soonestMs, waitedMs / 5), LOOK_MS.usual),
  );
}

/**
 * Sends a message to the agent once, however often the step runs, and returns how the exchange stands. It is never
 * `pending` for long.
 */
export async function ask(context: StepContext, purpose: string, text: string): Promise<AskState> {
  const { runtime, operation, agent } = context;
  const cause = whyCannotBeAsked(runtime, agent);
  if (cause) return { state: "unreachable", cause };
  const trouble = modelTroubleOf(runtime, agent);
  if (trouble) return unanswered(trouble);
  const view = await viewTerminal(runtime, agent).catch((error) => {
    if (isUnreachable(error)) throw error;
    return messageOf(error);
  });
  if (typeof view === "string")
    return heldUp(context, stepAgeMs(context), `Its terminal cannot be read. ${view}`);
  const sent = (await messagesOfOperation(runtime.db, operation.id)).find(
    (message) => message.purpose === purpose,
  );
  if (view.state === "menu" && (!sent || sent.status === "queued"))
    return (await declineQuestion(context, view))
      ? pending("Declined the question on its screen.")
      : unanswered("it is asking a question that Curfew cannot decline");
  return sent ? follow(context, view, sent) : begin(context, view, purpose, text);
}
