import pLimit from "p-limit";
import type { Receipt } from "@/db/types";
import { messageOf } from "@/lib/errors";
import { takeRescueSnapshot } from "@/lib/git/rescue";
import { listSome } from "@/lib/util/format";
import type { StepContext } from "../step";

interface Rescue {
  detail: string;
  receipt: Partial<Receipt>;
  warnings: string[];
}

/** Keeps a large batch from starting hundreds of gits at once. */
const limit = pLimit(8);

/** The directory outlives the agent, so a snapshot that fails is a warning and loses nothing. */
export async function rescue({ agent, operation, abort }: StepContext): Promise<Rescue> {
  try {
    const snapshot = await limit(takeRescueSnapshot, agent.directory, `${agent.id}/${operation.id}`, abort);
    if (!snapshot)
      return { detail: "There is no repository to take a rescue snapshot of.", receipt: {}, warnings: [] };
    return {
      detail: "Took a rescue snapshot.",
      receipt: { rescueRef: snapshot.ref, repository: snapshot.repository },
      warnings:
        snapshot.leftOut.length > 0
          ? [`On disk but not in the rescue snapshot: ${listSome(snapshot.leftOut, 20)}.`]
          : [],
    };
  } catch (error) {
    abort.throwIfAborted();
    const warning = `The rescue snapshot failed (${messageOf(error)}). The files in ${agent.directory} are untouched.`;
    return { detail: "The rescue snapshot failed.", receipt: {}, warnings: [warning] };
  }
}
