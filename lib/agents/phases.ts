import type { Phase } from "@/db/types";

interface Phased {
  phase: Phase;
  frozen: boolean;
}

export function hasEnded({ phase }: Pick<Phased, "phase">): boolean {
  return phase === "terminated" || phase === "exited";
}

/** Its run should have processes: it is starting, running or frozen. */
export function isLive({ phase, frozen }: Phased): boolean {
  return phase === "starting" || phase === "running" || frozen;
}
