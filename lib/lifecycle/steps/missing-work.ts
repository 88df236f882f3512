import { driverOf } from "@/lib/lifecycle/runs/driver";
import { compareWithSnapshot } from "@/lib/lifecycle/runs/snapshots/drift";
import { systemContext } from "@/lib/runtime/runtime";
import { listSome } from "@/lib/util/format";
import { bestEffort } from "@/lib/util/wait";
import type { StepContext } from "./step";

const COMPARE_MS = 3000;

/** Its next stop takes a newer snapshot, after which nothing would point to files that went missing while it slept. */
export async function warnOfMissingWork({ runtime, agent }: StepContext): Promise<string[]> {
  // The snapshot of one that exited by itself may be from an earlier run.
  if (agent.phase === "exited" || !driverOf(runtime, agent).isLocal) return [];
  const drift = await bestEffort(compareWithSnapshot.for(systemContext(runtime), agent), COMPARE_MS);
  const missing = drift?.files.filter(({ state }) => state === "missing").map(({ path }) => path) ?? [];
  if (missing.length === 0) return [];
  return [
    `Files that it had when it stopped are gone: ${listSome(missing)}. To keep them, run \`curfew rescue ${agent.id} --branch NAME\` before its next stop.`,
  ];
}
