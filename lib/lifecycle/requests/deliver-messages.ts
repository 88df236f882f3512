import { setTimeout as sleep } from "node:timers/promises";
import { and, eq, sql } from "drizzle-orm";
import { type AgentRow, type MessageRow, messages } from "@/db/schema";
import { requireTerminal } from "@/lib/backends/drivers/capability-checks";
import type { Messenger } from "@/lib/backends/drivers/contract";
import { isEndingText, suggestsEnding } from "@/lib/backends/harnesses/ending-input";
import { asksForValue, withoutLayout } from "@/lib/backends/harnesses/screen";
import { isConversational } from "@/lib/lifecycle/runs/can-be-asked";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { OBSTACLES, type View, viewTerminal } from "@/lib/lifecycle/runs/terminal";
import { asTyped, clearUnsentText, eraseFromShell, holdsOnly } from "@/lib/lifecycle/runs/unsent-text";
import type { Runtime } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { getAgent, updateAgent } from "@/lib/store/agents";
import { isOpen, logEnd } from "@/lib/store/messages";
import { msSince } from "@/lib/util/clock";
import { explain } from "@/lib/util/errors";
import { withoutColour } from "@/lib/util/terminal-text";
import { mayKillWithoutApproval } from "./ending-input";
import { nextMessage } from "./next-message";
import { requesterOf } from "./requester";

/** Agent CLIs take an Enter that follows a paste too closely as a line break. */
const PASTE_SETTLE_MS = 600;

/** For a CLI that shows whole pastes, it is enough that two looks this far apart see the same text. */
const FIRST_LOOK_MS = 20;
const ARRIVAL_MS = 30_000;
const ECHO_MS = 2000;
const SUBMIT_MS = 2000;
const MAX_ENTERS = 2;
const LOOK_AGAIN_MS = 250;
const HELD_MS = 1000;

/** A message that is older than this may not have been written for the prompt that is now on show. */
const FRESH_MS = 30_000;

const HELD_BY_PROGRAM =
  "It has asked a question, and would take any line as an answer, so this will not be typed. Answer it first.";

interface Delivery {
  runtime: Runtime;
  agent: AgentRow;
  message: MessageRow;
  view: View;
  /** What the input box held at the look before this one, if that was for the same message. */
  inputBefore: string | null;
}

/** The latest look at the input box. It is not stored: after a restart, one more look replaces it. */
interface LastLook {
  messageId?: string;
  input?: string;
}

/** A command is left its full time, because the suggestions that say what Enter would run are drawn after it. */
function canFollowScreen({ runtime, agent, message }: Delivery): boolean {
  const showsWholePastes = runtime.harnesses.of(agent).prompt?.showsWholePastes;
  return (
    Boolean(showsWholePastes) && isConversational(runtime, agent) && /^\s*[\p{L}\p{N}]/u.test(message.text)
  );
}

/** Looks come quickly just after a paste or an Enter, and slow down to one in `slowestMs`. */
function nextLookMs(delivery: Delivery, ageMs: number, slowestMs: number): number {
  return canFollowScreen(delivery) ? Math.min(Math.max(FIRST_LOOK_MS, ageMs / 3), slowestMs) : slowestMs;
}

function holdsMessage({ runtime, agent, message, view }: Delivery): boolean {
  return isConversational(runtime, agent)
    ? holdsOnly(view, message.text)
    : withoutLayout(withoutColour(view.screen)).includes(withoutLayout(message.text).slice(-40));
}

type PendingMessage = Omit<Delivery, "view" | "inputBefore">;

async function move(
  { runtime, agent, message }: PendingMessage,
  changes: Partial<MessageRow>,
): Promise<void> {
  const { status, detail = null } = changes;
  await write(runtime, async (tx) => {
    const isStill = and(eq(messages.id, message.id), eq(messages.status, message.status));
    const moved = await tx
      .update(messages)
      .set({ detail, movedAt: runtime.clock.now(), ...changes })
      .where(isStill)
      .returning({ id: messages.id });
    if (moved.length === 0) throw new Error("The message was withdrawn.");
    if (status !== "delivered" && status !== "unconfirmed") return;
    if (status === "delivered" && isConversational(runtime, agent)) {
      await updateAgent(tx, agent.id, {
        conversation: { id: null, file: null, ...agent.conversation, hasMessages: true },
      });
    }
    await logEnd(tx, agent, message, status, detail);
  });
}

async function hold(
  { runtime, message }: Pick<Delivery, "runtime" | "message">,
  detail: string,
): Promise<number> {
  if (detail !== message.detail && message.detail !== HELD_BY_PROGRAM)
    await write(runtime, (tx) =>
      tx
        .update(messages)
        .set({ detail })
        .where(and(eq(messages.id, message.id), isOpen)),
    );
  return HELD_MS;
}

async function end(
  delivery: PendingMessage,
  status: "delivered" | "unconfirmed",
  detail: string,
): Promise<number> {
  await move(delivery, { status, detail });
  return 0;
}

/** Ends a message that was not sent, and removes whatever was typed of it. */
async function giveUp(delivery: Delivery, cause: string): Promise<number> {
  const { runtime, agent, message, view } = delivery;
  await driverOf(runtime, agent).terminal?.discardStaged(runOf(agent), message.id);
  if (view.state === "shell") await eraseFromShell(runtime, agent, message);
  const isShared = view.state === "draft" && !holdsMessage(delivery);
  await end(
    delivery,
    "unconfirmed",
    isShared ? `${cause} Curfew clears no box that holds other text.` : cause,
  );
  if (view.state === "shell" || !isConversational(runtime, agent)) return 0;
  runtime.vitals.of(agent).unsentText += asTyped(runtime, agent, message.text);
  await clearUnsentText(runtime, agent);
  return 0;
}

/** A plain program reads messages and answers alike, so text that has had to wait could land in any later question. */
function mightAnswer({ runtime, agent, message, view }: Delivery): boolean {
  if (isConversational(runtime, agent)) return false;
  const hasWaited = message.detail !== null || msSince(runtime.clock, message.createdAt) > FRESH_MS;
  return (
    view.state === "menu" || message.detail === HELD_BY_PROGRAM || (hasWaited && asksForValue(view.input))
  );
}

/** Those that wait behind it during a question are held with it. Each is dropped once that question has gone. */
async function holdForProgram(delivery: Delivery): Promise<number> {
  const { runtime, agent, view } = delivery;
  if (view.state !== "menu")
    return end(
      delivery,
      "unconfirmed",
      "It was not sent, because it could have answered a question. Send it again.",
    );
  const isUnmarked = and(
    eq(messages.agentId, agent.id),
    eq(messages.status, "queued"),
    sql`${messages.detail} is distinct from ${HELD_BY_PROGRAM}`,
  );
  if ((await runtime.db.$count(messages, isUnmarked)) > 0)
    await write(runtime, (tx) => tx.update(messages).set({ detail: HELD_BY_PROGRAM }).where(isUnmarked));
  return HELD_MS;
}

async function paste(delivery: Delivery): Promise<number> {
  const { runtime, agent, message, view } = delivery;
  if (mightAnswer(delivery)) return holdForProgram(delivery);
  if (view.state !== "ready") return hold(delivery, OBSTACLES[view.state]);
  const driver = driverOf(runtime, agent);
  await requireTerminal(driver).stageText(runOf(agent), message.id, asTyped(runtime, agent, message.text));
  await move(delivery, { status: "typed", runId: agent.runId }).catch(async (error) => {
    await driver.terminal?.discardStaged(runOf(agent), message.id);
    throw error;
  });
  await requireTerminal(driver).pasteStaged(runOf(agent), message.id);
  return nextLookMs(delivery, 0, PASTE_SETTLE_MS);
}

/** Only the screen shows what a CLI makes of a command, and the rules may have changed while the message waited. */
async function wouldEndUnapproved({ runtime, agent, message, view }: Delivery): Promise<boolean> {
  const harness = runtime.harnesses.of(agent);
  const isEnding = isEndingText(harness, message.text) || suggestsEnding(harness, view.screen, message.text);
  return isEnding && !(await mayKillWithoutApproval(await requesterOf(runtime.db, runtime, message), agent));
}

async function pressEnter(delivery: Delivery): Promise<number> {
  const { runtime, agent, message } = delivery;
  if (await wouldEndUnapproved(delivery))
    return giveUp(
      delivery,
      "It was not sent: it could end the agent, and its sender needs approval for that.",
    );
  await move(delivery, { status: "submitted", enters: message.enters + 1 });
  await requireTerminal(driverOf(runtime, agent)).pressKey(runOf(agent), "Enter");
  return nextLookMs(delivery, 0, LOOK_AGAIN_MS);
}

async function submit(delivery: Delivery, ageMs: number): Promise<number> {
  const { runtime, agent, message, view } = delivery;
  if (view.state === "shell") return giveUp(delivery, "The agent ended before it could be sent.");
  if (view.state === "menu") return hold(delivery, OBSTACLES[view.state]);
  const isSettling = canFollowScreen(delivery) && view.input !== delivery.inputBefore;
  if (holdsMessage(delivery) && isSettling) return nextLookMs(delivery, 0, PASTE_SETTLE_MS);
  // A generic program need not echo what it is sent.
  if (holdsMessage(delivery) || (!isConversational(runtime, agent) && ageMs > ECHO_MS))
    return pressEnter(delivery);
  if (ageMs > ARRIVAL_MS) return giveUp(delivery, "It was not sent: it never stood alone in the input box.");
  // This pastes only if a crash came between the record and the paste.
  if (view.state === "ready" && (ageMs >= PASTE_SETTLE_MS || !canFollowScreen(delivery)))
    await requireTerminal(driverOf(runtime, agent)).pasteStaged(runOf(agent), message.id);
  return nextLookMs(delivery, ageMs, PASTE_SETTLE_MS);
}

async function confirm(delivery: Delivery, ageMs: number): Promise<number> {
  const { runtime, agent, message, view } = delivery;
  if (view.state === "closed" || view.state === "shell")
    return giveUp(delivery, "The agent ended just as it was sent.");
  if (!isConversational(runtime, agent)) {
    return holdsMessage(delivery)
      ? end(delivery, "delivered", "It was seen on its screen, and Enter was pressed.")
      : end(delivery, "unconfirmed", "It was typed with Enter, but is not on its screen.");
  }
  // Just after Enter the screen may be half drawn, so only an empty box shows that the message has left.
  const isTooEarly = canFollowScreen(delivery) && ageMs < LOOK_AGAIN_MS && view.state !== "ready";
  if (!holdsMessage(delivery) && !isTooEarly) {
    // Whatever was typed before it has been read by now.
    runtime.vitals.of(agent).unsentText = "";
    return end(delivery, "delivered", "It was seen to arrive in the input box, and to leave it.");
  }
  if (ageMs < SUBMIT_MS) return nextLookMs(delivery, ageMs, LOOK_AGAIN_MS);
  return message.enters < MAX_ENTERS
    ? pressEnter(delivery)
    : giveUp(delivery, "It was not sent: it stayed in the input box after Enter.");
}

/** For a backend with its own messaging. The send is recorded first, so that a crash never repeats it. */
async function send(messenger: Messenger, errand: PendingMessage): Promise<number> {
  const { agent, message } = errand;
  if (message.status !== "queued")
    return end(errand, "unconfirmed", "Curfew was stopped just as it was sent.");
  await move(errand, { status: "submitted", runId: agent.runId });
  const failure = await messenger.send(runOf(agent), message.text).then(() => null, explain);
  const sent = { ...errand, message: { ...message, status: "submitted" as const } };
  return failure
    ? end(sent, "unconfirmed", failure)
    : end(sent, "delivered", "Its backend took it, for the end of its turn.");
}

/** Takes the next step in delivering the agent's next message. Returns the ms to wait, or null if none is left. */
async function advance(runtime: Runtime, agentId: string, last: LastLook): Promise<number | null> {
  const agent = await getAgent(runtime.db, agentId);
  const message = await nextMessage(runtime.db, agent);
  if (!message) return null;
  try {
    const { messenger } = driverOf(runtime, agent);
    if (messenger) return await send(messenger, { runtime, agent, message });
    const delivery = {
      runtime,
      agent,
      message,
      view: await viewTerminal(runtime, agent, message.status === "queued" ? undefined : message.text),
      inputBefore: last.messageId === message.id ? (last.input ?? null) : null,
    };
    Object.assign(last, { messageId: message.id, input: delivery.view.input });
    const ageMs = msSince(runtime.clock, message.movedAt);
    const isThisRuns = message.runId === agent.runId;
    if (message.status === "submitted") {
      return await (isThisRuns
        ? confirm(delivery, ageMs)
        : end(delivery, "unconfirmed", "The agent stopped just as it was sent."));
    }
    return await (message.status === "typed" && isThisRuns ? submit(delivery, ageMs) : paste(delivery));
  } catch (error) {
    return hold({ runtime, message }, explain(error));
  }
}

/** The agent's mutex is held only for each short step, so a force kill never waits for a message. */
export async function deliverMessages(runtime: Runtime, agentId: string, abort: AbortSignal): Promise<void> {
  const last: LastLook = {};
  for (;;) {
    const waitMs = await runtime.supervisor.mutex.runExclusive(agentId, () =>
      advance(runtime, agentId, last),
    );
    if (waitMs === null) return;
    await sleep(waitMs, undefined, { signal: abort });
  }
}
