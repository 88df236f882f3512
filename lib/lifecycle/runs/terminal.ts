import { setTimeout as sleep } from "node:timers/promises";
import type { AgentRow } from "@/db/schema";
import { requireTerminal } from "@/lib/backends/drivers/capability-checks";
import { isEndingKey } from "@/lib/backends/harnesses/ending-input";
import { isStarting, readScreen, withoutLayout } from "@/lib/backends/harnesses/screen";
import type { Runtime } from "@/lib/runtime/runtime";
import { lastLines, withoutColour } from "@/lib/util/terminal-text";
import { pollUntil } from "@/lib/util/wait";
import { isConversational } from "./can-be-asked";
import { driverOf, runOf } from "./driver";

/** The current state of an agent's terminal, for deciding whether it is safe to type. */
export interface View {
  state: "ready" | "draft" | "menu" | "shell" | "unrecognised" | "closed";
  isBusy: boolean;
  /** What is in its input box. For a generic program, or at a question, the whole line at the cursor. */
  input: string;
  screen: string;
}

export const OBSTACLES: Record<Exclude<View["state"], "ready">, string> = {
  draft: "Unsent text is in its input box. Send or clear that first.",
  menu: "It is asking a question, which a message must not answer. Answer it first.",
  shell:
    "A shell prompt or another program has its terminal, or would get what it leaves unread, so a message could run as a command.",
  unrecognised: "Its input box is not on show.",
  closed: "Its terminal has closed.",
};

/** A line that a generic program has left empty, or ended with a prompt. */
const AWAITS_INPUT = /^$|[>❯›»$#%:]$/;
const SHOWS_PROMPT = /[>❯›»]$/;

/** After this long, a CLI that still looks as if it were starting is treated as started. */
const STARTING_MS = 30_000;

const QUESTION_LINES = 16;
const KEY_GAP_MS = 250;
const REDRAW_MS = 1000;
const INTERRUPT_WAIT_MS = 3000;

/** `typed` is what Curfew has itself pasted, if anything. */
export async function viewTerminal(runtime: Runtime, agent: AgentRow, typed?: string): Promise<View> {
  const terminal = await driverOf(runtime, agent).terminal?.read(runOf(agent));
  if (!terminal) return { state: "closed", isBusy: false, input: "", screen: "" };
  const harness = runtime.harnesses.of(agent);
  const { screen, cursorLine, isShell, isUnderShell } = terminal;
  const reading = readScreen(harness, screen, cursorLine, typed);
  const { site } = runtime.vitals.of(agent);
  const own = site && harness.readSignal?.(site)?.activity;
  const view = { isBusy: reading.isBusy || own === "working", input: "", screen };
  if (isShell) return { ...view, state: "shell" };
  const line = withoutColour(cursorLine).trim();
  const isPlain = !isConversational(runtime, agent);
  // The echo of a message that ends in a question mark is no question of the program's.
  const isEcho = isPlain && typed !== undefined && withoutLayout(line).endsWith(withoutLayout(typed));
  if ((reading.hasMenu && !isEcho) || own === "waiting")
    return { ...view, input: reading.input ? "" : line, state: "menu" };
  if (isPlain) {
    const input = line;
    if (isUnderShell && typed === undefined && !SHOWS_PROMPT.test(input)) return { ...view, state: "shell" };
    return { ...view, input, state: AWAITS_INPUT.test(input) ? "ready" : "draft" };
  }
  const isNew = Date.now() - agent.runStartedAt.getTime() < STARTING_MS;
  if (!reading.input || (isNew && isStarting(harness, screen))) return { ...view, state: "unrecognised" };
  return { ...view, input: reading.input.text, state: reading.input.text ? "draft" : "ready" };
}

/** Ends the agent's turn. The caller has seen that it is busy, and shows no menu. */
export async function interrupt(
  runtime: Runtime,
  agent: AgentRow,
  before: View,
  abort: AbortSignal,
): Promise<void> {
  const driver = driverOf(runtime, agent);
  const { interruptKeys = [], clearKey } = runtime.harnesses.of(agent).prompt ?? {};
  for (const key of interruptKeys) {
    await requireTerminal(driver).pressKey(runOf(agent), key);
    await sleep(KEY_GAP_MS, undefined, { signal: abort });
  }
  await pollUntil(async () => !(await viewTerminal(runtime, agent)).isBusy, {
    timeoutMs: INTERRUPT_WAIT_MS,
    signal: abort,
  });
  // Some CLIs put the interrupted prompt back in the box. It is not a person's draft, so it is cleared.
  const after = await viewTerminal(runtime, agent);
  if (clearKey && before.state === "ready" && after.state === "draft" && !after.isBusy) {
    await requireTerminal(driver).pressKey(runOf(agent), clearKey);
    await untilBoxIsCleared(runtime, agent, abort);
  }
}

/** For after a key that empties the input box. A second such key on an empty box may end the CLI. */
export async function untilBoxIsCleared(
  runtime: Runtime,
  agent: AgentRow,
  abort?: AbortSignal,
): Promise<void> {
  await pollUntil(async () => (await viewTerminal(runtime, agent)).state === "ready", {
    timeoutMs: REDRAW_MS,
    ...(abort && { signal: abort }),
  });
}

/** The end of a screen that shows a question. */
export function questionIn({ screen }: View): string {
  return lastLines(screen, QUESTION_LINES).join("\n");
}

/** Null if it has no such key, or if declining would make it exit, which may delete work. */
export function declineKeyOf(runtime: Runtime, agent: AgentRow, view: View): string | null {
  const harness = runtime.harnesses.of(agent);
  const key = harness.prompt?.declineKey;
  return key && !isEndingKey(harness, { ...view, hasMenu: true }, key) ? key : null;
}

/** Waits for the question to go, since a second Escape means something else to an agent CLI. */
export async function decline(
  runtime: Runtime,
  agent: AgentRow,
  key: string,
  abort: AbortSignal,
): Promise<void> {
  await requireTerminal(driverOf(runtime, agent)).pressKey(runOf(agent), key);
  await pollUntil(async () => (await viewTerminal(runtime, agent)).state !== "menu", {
    timeoutMs: INTERRUPT_WAIT_MS,
    signal: abort,
  });
}
