import path from "node:path";
import type { StoredConversation } from "@/db/types";
import { whyCannotBeAsked } from "@/lib/lifecycle/runs/can-be-asked";
import { driverOf } from "@/lib/lifecycle/runs/driver";
import { findExchange, handoffPlace } from "@/lib/lifecycle/runs/handoff";
import { isResumable, siteOf } from "@/lib/lifecycle/runs/resume-plan";
import { viewTerminal } from "@/lib/lifecycle/runs/terminal";
import { updateAgent } from "@/lib/store/agents";
import { storeText } from "@/lib/store/log/texts";
import { msSince } from "@/lib/util/clock";
import { formatBytes } from "@/lib/util/format";
import { sha256 } from "@/lib/util/ids";
import { ask } from "./ask";
import type { StepContext, StepResult } from "./step";
import { bringToRest, hasStateToSave, writeHandoff } from "./write-handoff";

// Each message is one short line: a CLI wraps a longer paste as quoted material, which its model may not obey.

const CONTENT = "the goal, what is done, what is left, and anything that a successor must know";

/** A tag that ends each message, so that it can be found in a transcript. */
function tagOf({ operation }: StepContext, round: string): string {
  return `[curfew-${operation.id.slice(-6)}${round}]`;
}

function preambleOf({ operation }: StepContext): string {
  return `This is Curfew, your supervisor. This session is about to be ${operation.verb === "kill" ? "ended" : "suspended"}.`;
}

function received(
  { agent }: StepContext,
  text: string,
  source: "file" | "reply",
  conversation: StoredConversation | null,
): StepResult {
  return {
    status: "succeeded",
    detail: `Its handoff arrived as a ${source} (${text.length < 1024 ? `${text.length} characters` : formatBytes(text.length)}).`,
    receipt: { handoff: { hash: sha256(text), source } },
    commit: async (tx) =>
      updateAgent(tx, agent.id, {
        handoffHash: await storeText(tx, agent.id, text),
        conversation: conversation ?? { id: null, file: null, ...agent.conversation, hasMessages: true },
      }),
  };
}

/** Asks for a handoff, and waits until it has really arrived: as a file where the agent can write one, else as its reply. */
async function askForHandoff(context: StepContext): Promise<StepResult> {
  const { runtime, operation, agent } = context;
  const place = handoffPlace(runtime, agent);
  const file = path.join(place?.folder ?? "", `${operation.id}.md`);
  const filePrompt = `Write a handoff to the file ${file} with ${CONTENT}. Do nothing else.`;
  const replyPrompt = `Reply with a handoff: ${CONTENT}. Use no tools.`;
  // An agent that finishes its turn without the file is asked once more, for a reply.
  const rounds = place
    ? [
        { purpose: "handoff", message: filePrompt, tag: tagOf(context, "f") },
        { purpose: "second handoff", message: replyPrompt, tag: tagOf(context, "r") },
      ]
    : [{ purpose: "handoff", message: replyPrompt, tag: tagOf(context, "r") }];

  for (const { purpose, message, tag } of rounds) {
    const asking = await ask(context, purpose, `${preambleOf(context)} ${message} ${tag}`);
    if (asking.state === "pending")
      return { status: "waiting", detail: asking.detail, retryMs: asking.retryMs };
    const written = await place?.read(file);
    if (asking.state !== "answered") {
      if (!written) return writeHandoff(context, asking.cause);
      await bringToRest(context, await viewTerminal(runtime, agent).catch(() => null));
      return received(context, written, "file", null);
    }
    if (!written && message === filePrompt) continue;
    const { conversation, reply } = await findExchange(runtime, agent, tag, asking.view.screen);
    if (written) return received(context, written, "file", conversation);
    if (reply) return received(context, reply, "reply", conversation);
    runtime.vitals.of(agent).awaitAnswer();
    if (msSince(runtime.clock, asking.sent.movedAt) < runtime.config.limits.turn) break;
    return writeHandoff(context, "it ended its turn without giving one");
  }
  return { status: "waiting", detail: "It has the handoff request. Waiting for its answer." };
}

/** Its CLI does not say which conversation it has open, and it may be one that Curfew does not know. */
async function isConversationInDoubt({ runtime, agent }: StepContext): Promise<boolean> {
  if (!isResumable(runtime, agent) || !driverOf(runtime, agent).isLocal) return false;
  await runtime.supervisor.observeNow(agent);
  if (runtime.vitals.of(agent).signal) return false;
  const used = (await runtime.harnesses.of(agent).conversations?.recent(siteOf(runtime, agent))) ?? [];
  return used.some(({ id }) => id !== agent.conversation?.id);
}

async function asksAgent(context: StepContext): Promise<boolean> {
  const { verb, options, receipt } = context.operation;
  // An operation that an earlier version stored may have been told to go on without an answer.
  if (receipt.handoff || options.waived?.includes("answer")) return false;
  if (options.handoff) return options.handoff === "agent";
  // Finding Curfew's request in a transcript proves which conversation a wake must resume.
  return verb === "kill" || isConversationInDoubt(context);
}

export async function saveState(context: StepContext): Promise<StepResult> {
  if (!hasStateToSave(context)) {
    const cause = whyCannotBeAsked(context.runtime, context.agent);
    return { status: "skipped", detail: `There is no handoff, because ${cause}.` };
  }
  return (await asksAgent(context)) ? askForHandoff(context) : writeHandoff(context, null);
}

export async function warn(context: StepContext): Promise<StepResult> {
  const { runtime, operation, agent } = context;
  const skip = (cause: string): StepResult => ({
    status: "skipped",
    detail: `It was not warned, because ${cause}.`,
  });
  if (operation.options.waived?.includes("answer")) return skip("a person chose to go on without it");
  if (operation.receipt.handoff?.source === "transcript")
    return skip(whyCannotBeAsked(runtime, agent) ?? "it gave no handoff of its own");
  const text =
    "This is Curfew. You will be ended as soon as this turn is over. Start nothing new, and reply with one word.";
  const asking = await ask(context, "warning", text);
  if (asking.state === "pending")
    return { status: "waiting", detail: asking.detail, retryMs: asking.retryMs };
  if (asking.state === "answered")
    return { status: "succeeded", detail: "It was warned, and finished its turn." };
  if (asking.state === "unreachable") return skip(asking.cause);
  await bringToRest(context, await viewTerminal(runtime, agent).catch(() => null));
  return { status: "skipped", detail: `It did not take the warning, because ${asking.cause}.` };
}
