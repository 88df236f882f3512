import { outputOf } from "@/lib/backends/harnesses/screen";
import { withFreshCliState } from "@/lib/lifecycle/runs/cli-state";
import { diskOf, workDirectoryOf } from "@/lib/lifecycle/runs/disk";
import { handoffTextOf } from "@/lib/lifecycle/runs/handoff-text";
import { endsMidTurn, lastEntriesOf } from "@/lib/lifecycle/runs/last-turns";
import { modelTroubleOf } from "@/lib/lifecycle/runs/model-trouble";
import { questionIn, type View, viewTerminal } from "@/lib/lifecycle/runs/terminal";
import { recordingCliOf } from "@/lib/lifecycle/runs/transcripts";
import { holdsOnly } from "@/lib/lifecycle/runs/unsent-text";
import { isLive } from "@/lib/model/phases";
import { taskOf } from "@/lib/runtime/meters/readings";
import { updateAgent } from "@/lib/store/agents";
import { loadText, storeText } from "@/lib/store/log/texts";
import { messagesOfOperation, withdrawOperationMessages } from "@/lib/store/messages";
import { sha256 } from "@/lib/util/ids";
import { bestEffort } from "@/lib/util/wait";
import { declineQuestion, interruptTurn } from "./end-turn";
import type { StepContext, StepResult } from "./step";

/** A part that takes longer to read is left out, so that it holds up no stop. */
const READ_MS = 15_000;
const SCREEN_LINES = 30;

/** A generic program has no conversation to hand over, and one that is not running keeps the handoff that it has. */
export function hasStateToSave({ runtime, agent }: StepContext): boolean {
  return isLive(agent) && Boolean(runtime.harnesses.of(agent).prompt ?? recordingCliOf(runtime, agent));
}

async function draftIn({ runtime, operation }: StepContext, view: View | null): Promise<string | null> {
  if (view?.state !== "draft") return null;
  const own = await messagesOfOperation(runtime.db, operation.id);
  return own.some(({ text }) => holdsOnly(view, text)) ? null : view.input;
}

/** Returns whether it had a draft. */
async function store(context: StepContext, view: View | null): Promise<boolean> {
  const { runtime, operation, abort, report } = context;
  const agent = await withFreshCliState(runtime, context.agent);
  const harness = runtime.harnesses.of(agent);
  const [entries, work] = await Promise.all([
    bestEffort(lastEntriesOf(runtime, agent), READ_MS),
    bestEffort(diskOf(runtime, agent).checkWork(abort), READ_MS),
  ]);
  abort.throwIfAborted();
  const isAsking = view?.state === "menu";
  const wasMidTurn = Boolean(
    operation.receipt.wasMidTurn ||
      view?.isBusy ||
      // At its input box, only an error has cut its turn short.
      ((!view || view.state === "closed" || isAsking || entries?.at(-2)?.kind === "error") &&
        endsMidTurn(entries ?? [])) ||
      modelTroubleOf(runtime, agent),
  );
  const draft = harness.prompt ? await draftIn(context, view) : null;
  const text = handoffTextOf({
    entries: entries ?? [],
    task: taskOf(runtime, agent),
    openTasks: agent.openTasks,
    directory: workDirectoryOf(agent),
    work: work ?? { state: "unreadable", cause: "" },
    wasMidTurn,
    question: isAsking
      ? questionIn(view)
      : await loadText(runtime.db, operation.receipt.question?.hash ?? null),
    draft,
    screenLines: view && !isAsking ? outputOf(harness, view.screen).slice(-SCREEN_LINES) : [],
  });
  await report({
    detail: "Curfew wrote its handoff.",
    receipt: {
      handoff: { hash: sha256(text), source: "transcript" },
      wasMidTurn,
      ...(draft && { hadDraft: true }),
    },
    commit: async (tx) => {
      await withdrawOperationMessages(tx, operation.id);
      await updateAgent(tx, agent.id, {
        handoffHash: await storeText(tx, agent.id, text),
        // Should this transcript go missing, a wake must not take it for one that never began.
        ...(agent.conversation &&
          entries?.some(({ kind }) => kind === "prompt") && {
            conversation: { ...agent.conversation, hasMessages: true },
          }),
      });
    },
  });
  return Boolean(draft);
}

/** Leaves its CLI between turns, so that its transcript ends cleanly and no shared server of that CLI carries on. */
export async function bringToRest(context: StepContext, view: View | null): Promise<void> {
  // A key that cannot be pressed holds up nothing: the signals that follow end the turn too.
  const pressing =
    view?.state === "menu"
      ? declineQuestion(context, view)
      : view?.isBusy && interruptTurn(context, view, "Interrupted its turn.");
  await Promise.resolve(pressing).catch(() => context.abort.throwIfAborted());
}

/** Curfew's own handoff. `cause` says why the agent gave none, where it was meant to. */
export async function writeHandoff(
  context: StepContext,
  cause: string | null,
  { pressesKeys = true } = {},
): Promise<StepResult> {
  const { runtime, operation, agent } = context;
  const view = await viewTerminal(runtime, agent).catch(() => null);
  // A repeat of this step would no longer see the question or the turn.
  const hadDraft = operation.receipt.handoff ? operation.receipt.hadDraft : await store(context, view);
  if (pressesKeys) await bringToRest(context, view);
  return {
    status: "succeeded",
    detail: `Curfew wrote its handoff, from its transcript and git${cause ? `, because ${cause}` : ""}.`,
    warnings: hadDraft
      ? ["Its input box held unsent text. That is in its handoff, which `curfew rescue` shows."]
      : [],
  };
}
