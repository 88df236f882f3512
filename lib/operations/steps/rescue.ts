import pLimit from "p-limit";
import { otherWorkTree } from "@/lib/agents/other-work-tree";
import { updateAgent } from "@/lib/agents/store";
import { messageOf } from "@/lib/errors";
import { takeRescueSnapshot } from "@/lib/git/rescue";
import { listSome } from "@/lib/util/format";
import type { Progress, StepContext } from "../step";

interface Rescue extends Progress {
  warnings: string[];
}

/** Keeps a large batch from starting hundreds of gits at once. */
const limit = pLimit(8);

/** The directory outlives the agent, so a snapshot that fails is a warning and loses nothing. */
export async function rescue({ runtime, agent, operation, abort }: StepContext): Promise<Rescue> {
  try {
    const name = `${agent.id}/${operation.id}`;
    const elsewhere = await otherWorkTree(runtime, agent, abort);
    const own = await limit(takeRescueSnapshot, agent.directory, name, abort);
    const other = elsewhere ? await limit(takeRescueSnapshot, elsewhere, `${name}-worktree`, abort) : null;
    // Where it was last at work is what it left.
    const snapshot = other ?? own;
    if (!snapshot)
      return { detail: "There is no repository to take a rescue snapshot of.", receipt: {}, warnings: [] };
    const { repository, ref, leftOut, submodules } = snapshot;
    const warnings = [
      other !== null &&
        own !== null &&
        `It had moved to ${other.repository}. The snapshot of its own directory is ${own.ref}.`,
      leftOut.length > 0 && `On disk but not in the rescue snapshot: ${listSome(leftOut, 20)}.`,
      submodules.length > 0 &&
        `Changes in a submodule are under the same ref in its own repository: ${listSome(submodules, 20)}.`,
    ];
    return {
      detail: "Took a rescue snapshot.",
      receipt: { rescueRef: ref, repository },
      warnings: warnings.filter((warning) => warning !== false),
      // Killing it again later must not replace what it left with whatever the directory holds by then.
      commit: async (tx) => {
        if (!agent.rescue || !agent.endedAt || agent.endedAt >= operation.createdAt)
          await updateAgent(tx, agent.id, { rescue: { repository, ref } });
      },
    };
  } catch (error) {
    abort.throwIfAborted();
    const warning = `The rescue snapshot failed (${messageOf(error)}). The files in ${agent.directory} are untouched.`;
    return { detail: "The rescue snapshot failed.", receipt: {}, warnings: [warning] };
  }
}
