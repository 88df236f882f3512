// Removes the text of messages that could not be sent. Only text that is visibly Curfew's own is removed.

import type { AgentRow, MessageRow } from "@/db/schema";
import { requireTerminal } from "@/lib/backends/drivers/capability-checks";
import { withoutLayout } from "@/lib/backends/harnesses/screen";
import type { Runtime } from "@/lib/runtime/runtime";
import { getAgent } from "@/lib/store/agents";
import { undeliveredOf } from "@/lib/store/messages";
import { withoutColour } from "@/lib/util/terminal-text";
import { bestEffort, pollUntil } from "@/lib/util/wait";
import { isConversational } from "./can-be-asked";
import { driverOf, runOf } from "./driver";
import { untilBoxIsCleared, type View, viewTerminal } from "./terminal";

/** How a CLI shows a long paste. */
const PASTE_PLACEHOLDER = /^\[Pasted[^\]]*\]$/;

/** A CLI shows a one-line paste shorter than this in full, never as a placeholder. */
const SHORTEST_FOLDED_PASTE = 150;
const SHELL_MS = 1500;
const BACKEND_MS = 5000;

/** A message's text as it is pasted. */
export function asTyped(runtime: Runtime, agent: AgentRow, text: string): string {
  const keepsLines = isConversational(runtime, agent) && runtime.harnesses.of(agent).prompt?.takesLineBreaks;
  return keepsLines ? text.replaceAll("\t", "  ") : text.replace(/\s+/g, " ");
}

/** The box holds this text and nothing else. A long one may have scrolled, so that only a part shows. */
export function holdsOnly({ input }: View, text: string): boolean {
  const [shown, sent] = [withoutLayout(input), withoutLayout(text)];
  if (PASTE_PLACEHOLDER.test(input)) return text.length >= SHORTEST_FOLDED_PASTE || text.includes("\n");
  return shown === sent || (shown.length >= 80 && sent.includes(shown));
}

const lengthOf = (text: string): number => [...new Intl.Segmenter().segment(text)].length;

/**
 * Empties the input box if it holds only text that Curfew gave up on. A hung CLI shows that text only when it recovers,
 * so the supervisor keeps calling this while any remains.
 */
export async function clearUnsentText(runtime: Runtime, seen: AgentRow): Promise<void> {
  const agent = await getAgent(runtime.db, seen.id);
  if (agent.runId !== seen.runId || agent.phase !== "running") return;
  const watch = runtime.vitals.of(agent);
  const text = watch.unsentText;
  const view = text ? await viewTerminal(runtime, agent, text) : null;
  // In the middle of a turn the key that clears the box would end the turn.
  if (view?.state !== "draft" || view.isBusy) return;
  if (!holdsOnly(view, text)) {
    if (!withoutLayout(view.input).includes(withoutLayout(text))) watch.unsentText = "";
    return;
  }
  watch.unsentText = "";
  const [driver, run] = [driverOf(runtime, agent), runOf(agent)];
  const clearKey = runtime.harnesses.of(agent).prompt?.clearKey;
  await (clearKey
    ? requireTerminal(driver).pressKey(run, clearKey)
    : requireTerminal(driver).eraseTyped(run, lengthOf(text)));
  await untilBoxIsCleared(runtime, agent);
}

/** Input that an agent left unread goes to its shell. This erases it, and leaves whatever is before it on the line. */
export async function eraseFromShell(runtime: Runtime, agent: AgentRow, message: MessageRow): Promise<void> {
  const [driver, run] = [driverOf(runtime, agent), runOf(agent)];
  const text = asTyped(runtime, agent, message.text);
  const isOnItsLine = async (): Promise<boolean> => {
    const terminal = await driver.terminal?.read(run);
    const shown = text.includes("\n") ? terminal?.screen : terminal?.cursorLine;
    return (
      Boolean(terminal?.isShell) &&
      withoutLayout(withoutColour(shown ?? "")).endsWith(withoutLayout(text).slice(-500))
    );
  };
  if (await pollUntil(isOnItsLine, { timeoutMs: SHELL_MS }))
    await requireTerminal(driver).eraseTyped(run, lengthOf(text));
}

/** For a run that has ended, before its terminal is released. A failure here does not delay the stop. */
export async function eraseUnsentMessages(runtime: Runtime, agent: AgentRow): Promise<void> {
  const driver = driverOf(runtime, agent);
  if (!agent.handle || !driver.terminal) return;
  const undelivered = await undeliveredOf(runtime.db, agent.id);
  const typed = undelivered.filter(({ runId }) => runId === agent.runId);
  // A crash may have come between staging a message and recording that.
  const staged = [...typed, ...undelivered.filter(({ runId }) => runId === null)];
  const takeBack = async (): Promise<void> => {
    for (const { id } of staged) await driver.terminal?.discardStaged(runOf(agent), id);
    if (agent.adopted)
      for (const message of typed.slice(-3).reverse()) await eraseFromShell(runtime, agent, message);
  };
  if (staged.length > 0) await bestEffort(takeBack(), BACKEND_MS);
}
