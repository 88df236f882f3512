import { lookUp } from "@/lib/backends/processes/inspector";
import type { Spared } from "@/lib/backends/processes/ownership";
import { keyOf } from "@/lib/backends/processes/types";
import { keyBy } from "@/lib/util/collections";
import type { ProcessSummary } from "../contract";

/** Lists each process once, and leaves out those that have ended. */
export function summariseSpared(spared: Spared[]): ProcessSummary[] {
  return [...keyBy(spared.toReversed(), ({ process }) => keyOf(process)).values()]
    .filter(({ process }) => lookUp(process))
    .map(({ process, reason }) => ({ pid: process.pid, name: process.name, reason }))
    .toReversed();
}
