// Ends a turn or declines a question. Each is recorded before its key is pressed, and tried only a few times.
import { and, eq } from "drizzle-orm";
import { events } from "@/db/schema";
import { whyCannotBeInterrupted } from "@/lib/lifecycle/runs/can-be-asked";
import {
  decline,
  declineKeyOf,
  interrupt,
  OBSTACLES,
  questionIn,
  type View,
  viewTerminal,
} from "@/lib/lifecycle/runs/terminal";
import type { EventType } from "@/lib/store/log/append";
import { storeText } from "@/lib/store/log/texts";
import { logFor } from "@/lib/store/operations";
import { sha256 } from "@/lib/util/ids";
import type { StepContext, StepResult } from "./step";

const MAX_TRIES = 3;

function timesLogged({ runtime, operation }: StepContext, type: EventType): Promise<number> {
  return runtime.db.$count(events, and(eq(events.operationId, operation.id), eq(events.type, type)));
}

/** False if it cannot be interrupted, or has been too often. The caller has seen that it is busy, and shows no menu. */
export async function interruptTurn(context: StepContext, view: View, detail: string): Promise<boolean> {
  const { runtime, operation, agent, abort, report } = context;
  if (whyCannotBeInterrupted(runtime, agent) || view.state === "shell" || view.state === "closed")
    return false;
  if ((await timesLogged(context, "agent.interrupted")) >= MAX_TRIES) return false;
  await report({
    detail,
    receipt: { wasMidTurn: true },
    commit: (tx) => logFor(tx, operation, agent, { type: "agent.interrupted", summary: detail }),
  });
  await interrupt(runtime, agent, view, abort);
  return true;
}

/** Puts the question on record either way. False if it could not be declined. */
export async function declineQuestion(context: StepContext, view: View): Promise<boolean> {
  const { runtime, operation, agent, abort, report } = context;
  const mayPress = !agent.frozen && (await timesLogged(context, "question.declined")) < MAX_TRIES;
  const key = mayPress ? declineKeyOf(runtime, agent, view) : null;
  if (!key && (await timesLogged(context, "question.unanswered")) > 0) return false;
  const text = questionIn(view);
  const detail = key ? "Declined the question on its screen." : "Left the question on its screen unanswered.";
  await report({
    detail,
    receipt: {
      question: { hash: sha256(text), isDeclined: key !== null },
      // A question before its first message, such as whether to trust the folder, is no part of a turn.
      ...(agent.conversation?.hasMessages && { wasMidTurn: true }),
    },
    commit: async (tx) =>
      logFor(tx, operation, agent, {
        type: key ? "question.declined" : "question.unanswered",
        summary: detail,
        data: { questionHash: await storeText(tx, agent.id, text) },
      }),
  });
  if (key) await decline(runtime, agent, key, abort);
  return key !== null;
}

/** The verb `interrupt`. It succeeds only once the agent is seen to be back at its input box. */
export async function endTurn(context: StepContext): Promise<StepResult> {
  const { runtime, operation, agent } = context;
  const cause = whyCannotBeInterrupted(runtime, agent);
  if (cause) return { status: "failed", detail: `It cannot be interrupted, because ${cause}.` };
  const view = await viewTerminal(runtime, agent);
  if (view.state === "shell" || view.state === "closed")
    return { status: "failed", detail: OBSTACLES[view.state] };
  const again: StepResult = { status: "waiting", detail: "Checking that its turn has ended.", retryMs: 0 };
  if (view.state === "menu")
    return (await declineQuestion(context, view))
      ? again
      : {
          status: "failed",
          detail: "It is asking a question that Curfew cannot decline. Answer it on its page.",
        };
  if (view.isBusy)
    return (await interruptTurn(context, view, "Pressed the key that ends its turn."))
      ? again
      : { status: "failed", detail: "Its turn did not end. Pause it or kill it instead." };
  runtime.supervisor.observeSoon(agent);
  const { question, wasMidTurn } = operation.receipt;
  if (question) return { status: "succeeded", detail: "Its question was declined. It waits for a message." };
  return wasMidTurn
    ? { status: "succeeded", detail: "Its turn has ended. It waits for a message." }
    : { status: "skipped", detail: "It was not in a turn, so no key was pressed." };
}
