import type { Claim } from "@/lib/backends/processes/claim";
import type { Look } from "@/lib/backends/processes/freeze";
import { scanProcesses } from "@/lib/backends/processes/table";
import type { Tracker } from "@/lib/backends/processes/tracker";
import type { Run } from "../contract";
import type { LocalHandle } from "./run-folders";

export function claimOf(run: Run): Claim | null {
  return (run.handle as LocalHandle | null)?.claim ?? null;
}

/** Returns a function that scans this machine for the run's processes. */
export function lookAt(tracker: Tracker, run: Run): Look {
  return async () => tracker.owned(await scanProcesses(), run.agentId, claimOf(run));
}
