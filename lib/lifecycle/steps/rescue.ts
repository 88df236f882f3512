import type { AgentRow } from "@/db/schema";
import { describeUnrescuedFiles, inSnapshotQueue } from "@/lib/backends/git/disk";
import { diskOf, lossOf, workDirectoryOf } from "@/lib/lifecycle/runs/disk";
import {
  afterFailure,
  afterSnapshot,
  describeFailure,
  describeSnapshot,
  refsOf,
} from "@/lib/lifecycle/runs/snapshots/record";
import { takeSnapshot } from "@/lib/lifecycle/runs/snapshots/take";
import { updateAgent } from "@/lib/store/agents";
import type { Progress, StepContext } from "./step";

export interface Rescue extends Progress {
  warnings: string[];
  /** Why some or all of its work is in no snapshot. */
  problem?: string;
}

/** A snapshot that fails is a warning here. Where the disk is to be destroyed, the caller must look at `problem`. */
export async function rescue({ runtime, agent, operation, abort }: StepContext): Promise<Rescue> {
  // Killing it again later must not replace what it left with whatever the directory holds by then.
  const isSaved = agent.rescue && !agent.uncopied && !agent.pendingRescue && !agent.rescueFailure;
  const isRepeat = isSaved && agent.endedAt && agent.endedAt < operation.createdAt;
  const storing = (changes: Partial<AgentRow>): Pick<Rescue, "commit"> =>
    isRepeat ? {} : { commit: (tx) => updateAgent(tx, agent.id, changes) };
  try {
    const name = `${agent.id}/${operation.id}`;
    const disk = diskOf(runtime, agent);
    const snapshot = await inSnapshotQueue(disk, "stop", () => takeSnapshot(runtime, agent, name, abort));
    if (!snapshot) {
      const isDoomed = lossOf(runtime, agent, operation.verb, operation.options)?.takesWork;
      const problem = isDoomed ? await describeUnrescuedFiles(disk, abort) : undefined;
      const detail = "There is no repository to take a rescue snapshot of.";
      return {
        detail,
        receipt: {},
        warnings: problem ? [problem] : [],
        problem,
        ...(agent.pendingRescue && storing({ pendingRescue: null })),
      };
    }
    const { repository, ref, bundle } = snapshot;
    const { leftOut: problem, notes } = describeSnapshot(snapshot);
    return {
      detail: bundle ? "Copied a rescue snapshot out, and read it back." : "Took a rescue snapshot.",
      receipt: { rescueRef: ref, repository, bundle, rescueRefs: refsOf(snapshot) },
      warnings: problem ? [problem, ...notes] : notes,
      problem,
      ...storing(afterSnapshot(snapshot)),
    };
  } catch (error) {
    abort.throwIfAborted();
    const problem = describeFailure(error);
    const warnings = [`${problem} The files in ${workDirectoryOf(agent)} are untouched.`];
    return {
      detail: "The rescue snapshot failed.",
      receipt: {},
      warnings,
      problem,
      ...storing(afterFailure(error)),
    };
  }
}
