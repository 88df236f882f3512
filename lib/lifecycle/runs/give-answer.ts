// Types an answer into a terminal. The screen is read again before each key that could commit to anything.
import { setTimeout as sleep } from "node:timers/promises";
import type { AgentRow } from "@/db/schema";
import { requireTerminal } from "@/lib/backends/drivers/capability-checks";
import { readQuestion } from "@/lib/backends/harnesses/questions/read";
import type { Asked, Move, Stroke } from "@/lib/backends/harnesses/questions/types";
import { withoutLayout } from "@/lib/backends/harnesses/screen";
import type { Runtime } from "@/lib/runtime/runtime";
import { CurfewError } from "@/lib/util/errors";
import { newSecret } from "@/lib/util/ids";
import { withoutColour } from "@/lib/util/terminal-text";
import { pollUntil } from "@/lib/util/wait";
import { driverOf, runOf } from "./driver";
import { type View, viewTerminal } from "./terminal";

const REDRAW_MS = 3000;
/** A CLI takes an Enter that follows text too closely as a line break, and a program that reads one key needs none. */
const SETTLE_MS = 600;

interface Answering {
  runtime: Runtime;
  agent: AgentRow;
  asked: Asked;
  /** Its terminal hands over each key as it comes, so an Enter would be left over for the next question. */
  readsOneKey: boolean;
  /** Throws if this key may not be pressed on this screen. */
  allow(view: View, key: string): void;
}

export function questionGone({ name }: AgentRow): CurfewError {
  return new CurfewError(
    "CONFLICT",
    `${name} is no longer asking that question.`,
    "Look at what it asks now, if anything.",
  );
}

async function look({ runtime, agent }: Answering): Promise<{ view: View; now: Asked }> {
  const view = await viewTerminal(runtime, agent);
  const harness = runtime.vitals.cliOf(agent) ?? runtime.harnesses.of(agent);
  return { view, now: readQuestion(harness, view.screen) };
}

function press({ runtime, agent }: Answering, key: string): Promise<void> {
  return requireTerminal(driverOf(runtime, agent)).pressKey(runOf(agent), key);
}

async function requireStillAsked(answering: Answering): Promise<{ view: View; now: Asked }> {
  const seen = await look(answering);
  if (seen.now.identity !== answering.asked.identity) throw questionGone(answering.agent);
  return seen;
}

async function pressIfAsked(answering: Answering, key: string): Promise<void> {
  answering.allow((await requireStillAsked(answering)).view, key);
  await press(answering, key);
}

async function move(answering: Answering, { to, key }: Move): Promise<void> {
  const highlightNow = async (): Promise<Asked["highlight"]> =>
    (await requireStillAsked(answering)).now.highlight;
  for (let from = await highlightNow(); from?.at !== to; from = await highlightNow()) {
    const next = from && from.at + Math.sign(to - from.at);
    if (from) await press(answering, from.keys[Number(to > from.at)] as string);
    if (!(await pollUntil(async () => from && (await highlightNow())?.at === next, { timeoutMs: REDRAW_MS })))
      throw new CurfewError(
        "FAILED_PRECONDITION",
        `The menu of ${answering.agent.name} did not follow the arrow keys, so nothing was chosen.`,
        "Answer it in its terminal.",
      );
  }
  if (key) await pressIfAsked(answering, key);
}

/** Enter follows only while the same question waits with this text in it, or else it would answer the next. */
async function typeLine(answering: Answering, text: string): Promise<void> {
  const { runtime, agent, asked } = answering;
  const terminal = requireTerminal(driverOf(runtime, agent));
  const id = `answer-${newSecret().slice(0, 12)}`;
  const isKey = /^\w$/.test(text);
  if (!isKey) await terminal.stageText(runOf(agent), id, text);
  try {
    await requireStillAsked(answering);
    await (isKey ? press(answering, text) : terminal.pasteStaged(runOf(agent), id));
  } finally {
    if (!isKey) await terminal.discardStaged(runOf(agent), id);
  }
  if (isKey && answering.readsOneKey) return;
  await sleep(SETTLE_MS);
  const tail = withoutLayout(text).slice(-40);
  const awaitsEnter = async (): Promise<boolean> => {
    const { view, now } = await look(answering);
    const shown = withoutLayout(withoutColour(view.screen));
    if (asked.highlight) {
      return (
        view.state === "menu" && now.text === asked.text && (shown.includes(tail) || /\[Pasted/.test(shown))
      );
    }
    // A password is not echoed, or shows as stars.
    const isHidden = now.identity.replace(/[*•]+$/, "") === asked.identity;
    return view.input !== "" && (isHidden || shown.endsWith(withoutLayout(asked.summary + text).slice(-500)));
  };
  const isDue = await pollUntil(awaitsEnter, { timeoutMs: asked.highlight ? REDRAW_MS : 0 });
  if (isDue) await press(answering, "Enter");
}

/** Returns whether the question was seen to go, or to change. */
export async function giveAnswer(answering: Answering, strokes: Stroke[]): Promise<boolean> {
  for (const stroke of strokes) {
    if (stroke.kind === "move") await move(answering, stroke);
    else if (stroke.kind === "key") await pressIfAsked(answering, stroke.key);
    else await typeLine(answering, stroke.text);
  }
  const hasGone = async (): Promise<boolean> => {
    const { view, now } = await look(answering);
    // A password leaves its prompt as it was, and only moves the cursor.
    return now.identity !== answering.asked.identity || (answering.asked.isSecret && view.input === "");
  };
  return Boolean(await pollUntil(hasGone, { timeoutMs: REDRAW_MS }));
}
