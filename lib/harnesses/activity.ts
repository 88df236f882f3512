import { formatAge } from "@/lib/util/format";
import { lastLines } from "@/lib/util/terminal-text";
import type { Harness } from "./harness";

export type Activity = "working" | "idle" | "waiting" | "unresponsive" | "unknown";

export interface Signs {
  screen: string;
  /** Since the screen last changed. */
  quietMs: number;
  cpuPercent: number;
  /** How long it has used the processor without a break. */
  busyMs: number;
  silenceLimitMs: number;
}

export interface Judgement {
  activity: Activity;
  /** What decided it, for the Agent page. */
  evidence: string;
}

export const RECENT_OUTPUT_MS = 10_000;
export const BUSY_CPU_PERCENT = 10;

function footOf(screen: string): string {
  return lastLines(screen, 12).join("\n");
}

export function showsMenu(harness: Harness, screen: string): boolean {
  return harness.menuText.test(footOf(screen));
}

export function judgeActivity(harness: Harness, signs: Signs): Judgement {
  const { screen, quietMs, cpuPercent, busyMs, silenceLimitMs } = signs;
  if (showsMenu(harness, screen)) return { activity: "waiting", evidence: "Its screen asks a question." };

  const saysBusy = harness.busyText.test(footOf(screen));
  const isSilent = quietMs >= silenceLimitMs;
  if (isSilent && (saysBusy || busyMs >= silenceLimitMs)) {
    const busy = saysBusy ? "Its screen says that it is working" : "It is using the processor";
    return {
      activity: "unresponsive",
      evidence: `${busy}, but it has printed nothing for over ${formatAge(silenceLimitMs)}.`,
    };
  }
  if (saysBusy) return { activity: "working", evidence: "Its screen says that it is working." };
  if (quietMs < RECENT_OUTPUT_MS)
    return { activity: "working", evidence: "It printed something in the last 10 seconds." };
  if (cpuPercent >= BUSY_CPU_PERCENT) return { activity: "working", evidence: "It is using the processor." };
  return { activity: "idle", evidence: "It prints nothing and uses almost no processor time." };
}
