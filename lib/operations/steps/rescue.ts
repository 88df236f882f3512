import pLimit from "p-limit";
import { diskOf, lossOf, otherDirectoriesOf, workDirectoryOf } from "@/lib/agents/disk";
import { updateAgent } from "@/lib/agents/store";
import { messageOf } from "@/lib/errors";
import { filesBeyondRescue } from "@/lib/git/disk";
import { takeRescueSnapshot } from "@/lib/git/rescue";
import { listSome } from "@/lib/util/format";
import type { Progress, StepContext } from "../step";

export interface Rescue extends Progress {
  warnings: string[];
  /** Why some or all of its work is in no snapshot. */
  problem?: string;
}

/** Keeps a large batch from starting hundreds of gits at once. A slow copy has its own queue, so it holds up no local one. */
const limits = { local: pLimit(8), far: pLimit(8) };

/** A snapshot that fails is a warning here. Where the disk is to be destroyed, the caller must look at `problem`. */
export async function rescue({ runtime, agent, operation, abort }: StepContext): Promise<Rescue> {
  try {
    const name = `${agent.id}/${operation.id}`;
    const disk = diskOf(runtime, agent);
    const own = await limits[disk.readFile ? "far" : "local"](() => disk.rescue(name, abort));
    const taken = await limits.local.map(otherDirectoriesOf(agent), (directory, index) =>
      takeRescueSnapshot(directory, `${name}-${index + 1}`, abort),
    );
    const [snapshot, ...others] = [own, ...taken].filter((one) => one !== null);
    if (!snapshot) {
      const isDoomed = lossOf(runtime, agent, operation.verb, operation.options)?.takesWork;
      const problem = isDoomed ? await filesBeyondRescue(disk, abort) : undefined;
      const detail = "There is no repository to take a rescue snapshot of.";
      return { detail, receipt: {}, warnings: problem ? [problem] : [], problem };
    }
    const { repository, ref, leftOut, submodules, bundle } = snapshot;
    const problem =
      leftOut.length > 0 ? `On disk but not in the rescue snapshot: ${listSome(leftOut, 20)}.` : undefined;
    const warnings = [
      ...others.map((other) => `It has also been in ${other.repository}, whose snapshot is ${other.ref}.`),
      problem,
      submodules.length > 0 &&
        `Changes in a submodule are under the same ref in its own repository: ${listSome(submodules, 20)}.`,
    ];
    return {
      detail: bundle ? "Copied a rescue snapshot out, and read it back." : "Took a rescue snapshot.",
      receipt: { rescueRef: ref, repository, bundle },
      warnings: warnings.filter((warning) => typeof warning === "string"),
      problem,
      // Killing it again later must not replace what it left with whatever the directory holds by then.
      commit: async (tx) => {
        if (!agent.rescue || agent.uncopied || !agent.endedAt || agent.endedAt >= operation.createdAt)
          await updateAgent(tx, agent.id, { rescue: { repository, ref } });
      },
    };
  } catch (error) {
    abort.throwIfAborted();
    const problem = `The rescue snapshot failed (${messageOf(error).replace(/\.$/, "")}).`;
    const warnings = [`${problem} The files in ${workDirectoryOf(agent)} are untouched.`];
    return { detail: "The rescue snapshot failed.", receipt: {}, warnings, problem };
  }
}
