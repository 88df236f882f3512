import type { Phase, Verb } from "@/db/types";

interface Phased {
  phase: Phase;
  frozen: boolean;
}

export function hasEnded({ phase }: Pick<Phased, "phase">): boolean {
  return phase === "terminated" || phase === "exited";
}

/** It was interrupted, or exited while it was being hibernated or paused, so it stays on the fleet until it is woken or killed. */
export function isKeptAfterExit({ phase, endedAt }: { phase: Phase; endedAt: unknown }): boolean {
  return phase === "exited" && !endedAt;
}

/** Its run should have processes: it is starting, running or frozen. */
export function isLive({ phase, frozen }: Phased): boolean {
  return phase === "starting" || phase === "running" || frozen;
}

export function bringsBack(verb: Verb): verb is "wake" | "unpause" {
  return verb === "wake" || verb === "unpause";
}
