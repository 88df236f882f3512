import type { Claim } from "@/lib/backends/processes/claim";
import type { Look } from "@/lib/backends/processes/freeze";
import type { Owned } from "@/lib/backends/processes/ownership";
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

/** As `lookAt`, for just after a survey. It reads only the processes of the last look, and any that are new. */
export function lookAgainAt(tracker: Tracker, run: Run, surveyed: Owned): Look {
  const claim = claimOf(run);
  if (!claim) return lookAt(tracker, run);
  // Whether an adopted agent is over depends on its shell, and on what else that runs.
  const around = [claim.leader, ...(claim.shell ? [claim.shell] : [])];
  let owned = surveyed;
  return async () => {
    const { members, helpers, guests, spared } = owned;
    const seen = [...around, ...members, ...helpers, ...guests, ...spared.map(({ process }) => process)];
    owned = tracker.owned(await scanProcesses(seen), run.agentId, claim);
    return owned;
  };
}
