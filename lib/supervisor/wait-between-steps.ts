import { setTimeout as sleep } from "node:timers/promises";
import type { StepResult } from "@/lib/lifecycle/steps/step";
import { holdersOf } from "@/lib/runtime/holders";
import type { Runtime } from "@/lib/runtime/runtime";

const WAIT_MS = { waiting: 200, blocked: 1000 };

/** How often a step is asked whether its result is outdated, while nothing is written. */
const ASK_MS = 1000;

/** Writes come in bursts, and one look serves a whole burst. */
const GATHER_MS = 40;

export interface Wait extends Pick<StepResult, "isOutdated"> {
  /** The longest that it lasts. */
  ms: number;
  isBlocked?: boolean;
}

export function waitAfter({ status, retryMs, isOutdated }: StepResult): Wait {
  if (status !== "waiting" && status !== "blocked") return { ms: 0 };
  return { ms: retryMs ?? WAIT_MS[status], isBlocked: status === "blocked", isOutdated };
}

/** Resolves at the next write, after `ms`, or when `signal` fires, whichever is first. */
function untilWrite({ changes }: Runtime, ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      stopListening();
      signal.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    const stopListening = changes.onWrite(end);
    signal.addEventListener("abort", end);
  });
}

/** It ends early once a person has settled the block, or the step says that its result is outdated. */
export async function waitBeforeNextStep(
  runtime: Runtime,
  { id, agentId }: { id: string; agentId: string },
  { ms, isBlocked, isOutdated }: Wait,
  signal: AbortSignal,
): Promise<void> {
  if (ms <= 0) return;
  if (!isBlocked && !isOutdated) return sleep(ms, undefined, { signal });
  const endsAt = performance.now() + ms;
  const isSettled = async (): Promise<boolean> => {
    const holder = (await holdersOf(runtime)).get(agentId);
    return holder?.id !== id || holder.status !== "blocked";
  };
  // A step that a stream of changes keeps outdating runs no more often than one that polls.
  await sleep(isBlocked ? GATHER_MS : WAIT_MS.waiting, undefined, { signal });
  while (performance.now() < endsAt) {
    const { revision } = runtime.changes;
    if ((isBlocked && (await isSettled())) || (await isOutdated?.())) return;
    if (revision === runtime.changes.revision && !signal.aborted)
      await untilWrite(runtime, Math.min(ASK_MS, endsAt - performance.now()), signal);
    await sleep(GATHER_MS, undefined, { signal });
  }
}
