import { formatAge } from "@/lib/util/format";
import type { Harness } from "./harness";
import { asksForValue, readScreen } from "./screen";

export type Activity = "working" | "idle" | "waiting" | "unresponsive" | "unknown";

export interface Judgement {
  activity: Activity;
  /** What decided it, for the Agent page. */
  evidence: string;
}

interface Signs {
  /** The activity that the agent or its CLI reports. */
  claim: Judgement | null;
  /** Null where its output cannot be seen. */
  screen: string | null;
  /** Where its backend knows the cursor. */
  cursorLine?: string | undefined;
  /** It should be showing an input box. */
  isInteractive: boolean;
  /** Since its last sign of life: output, or a heartbeat. */
  quietMs: number;
  /** How long Curfew has been waiting for it to answer a message. */
  askedMs: number;
  cpuPercent: number;
  /** How long it has used the processor without a break. */
  busyMs: number;
  silenceLimitMs: number;
}

export const RECENT_OUTPUT_MS = 10_000;
export const BUSY_CPU_PERCENT = 10;

/** An agent CLI that is at work redraws its screen at least this often. */
const REDRAW_MS = 2000;

function whyOverdue(
  { claim, screen, quietMs, askedMs, busyMs, silenceLimitMs }: Signs,
  saysBusy: boolean,
): string | null {
  if (quietMs < silenceLimitMs || screen === null) return null;
  if (askedMs >= silenceLimitMs) return "Curfew has asked it for something";
  if (claim) return claim.activity === "working" ? "It says that it is working" : null;
  if (saysBusy) return "Its screen says that it is working";
  return busyMs >= silenceLimitMs ? "It is using the processor" : null;
}

/** Trusts what the CLI reports first, then its screen, then output and processor time. */
export function judgeActivity(harness: Harness, signs: Signs): Judgement {
  const { claim, screen, isInteractive, quietMs, cpuPercent, silenceLimitMs } = signs;
  if (claim?.activity === "waiting") return claim;
  const { hasMenu, isBusy, input } = readScreen(harness, screen ?? "");
  // Not every CLI reports its own dialogs.
  const isStill = quietMs >= REDRAW_MS && cpuPercent < BUSY_CPU_PERCENT && claim?.activity !== "working";
  if (hasMenu || (isStill && !isInteractive && asksForValue(signs.cursorLine ?? "")))
    return { activity: "waiting", evidence: "Its screen asks a question." };

  const overdue = whyOverdue(signs, isBusy);
  if (overdue)
    return {
      activity: "unresponsive",
      evidence: `${overdue}, but it has given no sign of life for over ${formatAge(silenceLimitMs)}.`,
    };
  if (claim?.activity === "working") return claim;
  if (isBusy) return { activity: "working", evidence: "Its screen says that it is working." };

  // Without its input box it may be showing a prompt that Curfew does not know, so it is never called idle.
  if (isInteractive && screen !== null && !input) {
    if (quietMs < REDRAW_MS) return { activity: "working", evidence: "Its screen is changing." };
    return {
      activity: "unknown",
      evidence: "Its screen shows neither its input box nor a prompt that Curfew knows.",
    };
  }
  if (claim) return claim;
  if (input) return { activity: "idle", evidence: "Its screen shows its input box, and no work under way." };
  if (quietMs < RECENT_OUTPUT_MS)
    return { activity: "working", evidence: "It gave a sign of life in the last 10 seconds." };
  if (cpuPercent >= BUSY_CPU_PERCENT) return { activity: "working", evidence: "It is using the processor." };
  if (screen === null)
    return {
      activity: "unknown",
      evidence: "Its terminal is not Curfew's to read, and it uses almost no processor time.",
    };
  return { activity: "idle", evidence: "It prints nothing and uses almost no processor time." };
}
