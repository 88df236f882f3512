import type { AgentRow } from "@/db/schema";
import type { Runtime } from "@/lib/runtime/runtime";
import { SAVED_SCREEN_LINES } from "@/lib/store/log/texts";
import { lastLines } from "@/lib/util/terminal-text";
import { bestEffort } from "@/lib/util/wait";
import { isConversational } from "./can-be-asked";
import { driverOf, runOf } from "./driver";

/** A backend that hangs must not hold up a signal. */
const BEFORE_SIGNAL_MS = 500;
const AFTER_END_MS = 3000;

export function readWholeScreen(
  runtime: Runtime,
  agent: AgentRow,
  timeoutMs = BEFORE_SIGNAL_MS,
): Promise<string | null> {
  return bestEffort(driverOf(runtime, agent).readScreen(runOf(agent), SAVED_SCREEN_LINES), timeoutMs);
}

/**
 * The screen of an agent that has ended, given what was last seen while it lived. An adopted pane closes
 * with its process, and an agent CLI wipes its interface as it exits, so the earlier one may be all there is.
 */
export async function readFinalScreen(
  runtime: Runtime,
  agent: AgentRow,
  earlier: string | null,
): Promise<string | null> {
  const final = await readWholeScreen(runtime, agent, AFTER_END_MS);
  if (!final || !earlier || !isConversational(runtime, agent)) return final || earlier;
  const wasWiped =
    lastLines(final, SAVED_SCREEN_LINES).length < lastLines(earlier, SAVED_SCREEN_LINES).length - 1;
  return wasWiped ? `${earlier}\n\n${final}`.split("\n").slice(-SAVED_SCREEN_LINES).join("\n") : final;
}
