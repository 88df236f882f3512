import path from "node:path";
import type { StoredConversation } from "@/db/types";
import { findExchange, handoffPlace } from "@/lib/lifecycle/runs/handoff";
import { updateAgent } from "@/lib/store/agents";
import { storeText } from "@/lib/store/log/texts";
import { msSince } from "@/lib/util/clock";
import { formatBytes } from "@/lib/util/format";
import { sha256 } from "@/lib/util/ids";
import { ask, waitOrBlock } from "./ask";
import type { StepContext, StepResult } from "./step";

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
export async function saveState(context: StepContext): Promise<StepResult> {
  const { runtime, operation, agent } = context;
  if (operation.options.waived?.includes("answer"))
    return { status: "skipped", detail: "A person chose to go on without a handoff." };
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
    const written =
      asking.state === "answered" || asking.state === "unreachable" ? await place?.read(file) : null;
    if (asking.state === "unreachable") {
      return written
        ? received(context, written, "file", null)
        : { status: "skipped", detail: `There is no handoff, because ${asking.detail}.` };
    }
    if (asking.state !== "answered") return waitOrBlock(asking);
    if (!written && message === filePrompt) continue;
    const { conversation, reply } = await findExchange(runtime, agent, tag, asking.view.screen);
    if (written) return received(context, written, "file", conversation);
    if (reply) return received(context, reply, "reply", conversation);
    runtime.vitals.of(agent).awaitAnswer();
    if (msSince(runtime.clock, asking.sent.movedAt) < runtime.config.limits.turn) break;
    return { status: "blocked", blockedOn: "answer", detail: "It ended its turn without giving a handoff." };
  }
  return { status: "waiting", detail: "It has the handoff request. Waiting for its answer." };
}

export async function warn(context: StepContext): Promise<StepResult> {
  if (context.operation.options.waived?.includes("answer"))
    return { status: "skipped", detail: "A person chose to go on without it." };
  const text =
    "This is Curfew. You will be ended as soon as this turn is over. Start nothing new, and reply with one word.";
  const asking = await ask(context, "warning", text);
  if (asking.state === "unreachable")
    return { status: "skipped", detail: `It was not warned, because ${asking.detail}.` };
  return asking.state === "answered"
    ? { status: "succeeded", detail: "It was warned, and finished its turn." }
    : waitOrBlock(asking);
}
