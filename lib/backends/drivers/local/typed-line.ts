// An agent that was typed at a shell is part of a line, and the rest of that line may start it again.

import { lookUp } from "@/lib/backends/processes/inspector";
import type { JobState } from "@/lib/backends/processes/job-state";
import type { Owned } from "@/lib/backends/processes/ownership";
import { sendSignal } from "@/lib/backends/processes/signal";
import { type Termination, terminate } from "@/lib/backends/processes/terminate";
import type { ProcessId } from "@/lib/backends/processes/types";
import { pollUntil } from "@/lib/util/wait";

const PROMPT_WAIT_MS = 2000;
const NEXT_ROUND_MS = 500;

interface TypedLine {
  shell: ProcessId;
  /** As of the last scan. */
  jobState(): JobState | undefined;
}

/** SIGINT makes the shell abandon the rest of the line. Pressing Ctrl-C would signal the agent too. */
function dropRestOf({ shell, jobState }: TypedLine): void {
  const { isOver = true, use = null } = jobState() ?? {};
  if (!isOver && use) sendSignal(shell, "SIGINT");
}

/** Ends the agent and its line, and leaves the shell at its prompt. */
export async function endLine(line: TypedLine, termination: Termination): Promise<Owned> {
  const { look, beforeSignal, abort } = termination;
  dropRestOf(line);
  await terminate({
    ...termination,
    hostShell: line.shell,
    beforeSignal: async (targets, signal) => {
      await beforeSignal(targets, signal);
      // A signal that comes as the shell starts a job can be lost.
      if (line.jobState()?.isLoop) dropRestOf(line);
    },
  });
  const isOver = async (): Promise<boolean> => {
    await look();
    return line.jobState()?.isOver ?? true;
  };
  if (await pollUntil(isOver, { timeoutMs: PROMPT_WAIT_MS, signal: abort })) return look();
  const shell = lookUp(line.shell);
  const isInNextRound = async (): Promise<boolean> => (await look()).members.length > 0;
  if (!shell || !line.jobState()?.isLoop || !(await pollUntil(isInNextRound, { timeoutMs: NEXT_ROUND_MS })))
    return look();

  // It traps SIGINT and goes on with its loop, so it is what would start the agent again.
  await beforeSignal([shell], "SIGKILL");
  sendSignal(shell, "SIGSTOP");
  await look();
  sendSignal(shell, "SIGKILL");
  await pollUntil(() => !lookUp(shell), { timeoutMs: PROMPT_WAIT_MS });
  return terminate({ ...termination, graceMs: null });
}
