import { lookUp } from "@/lib/backends/processes/inspector";
import { isProtected } from "@/lib/backends/processes/signal";
import { scanProcesses } from "@/lib/backends/processes/table";
import { messageOf } from "@/lib/util/errors";
import { processCount } from "@/lib/util/format";
import { pollUntil } from "@/lib/util/wait";
import type { Run, StopOptions, StopResult } from "../contract";
import type { Machine } from "../local/machine";
import { stopRun } from "../local/stop";
import { Unreachable } from "../unreachable";
import { clientOf, runClaude } from "./client";
import { type Job, shortIdOf } from "./records";
import { locate } from "./sessions";

/** Its own shutdown takes about a third of this, and is left to finish before Curfew sends any signal. */
const OWN_EXIT_MS = 1000;
const DELIST_MS = 5000;

/**
 * Only `claude stop` keeps the daemon from starting a session again, and it leaves detached processes running, so a stop
 * needs both it and signals. `claude rm` is never run: it deletes the session's work tree.
 */
export async function stopSession(
  machine: Machine,
  run: Run,
  job: Job,
  options: StopOptions,
): Promise<StopResult> {
  const { graceMs, abort } = options;
  const before = locate(await scanProcesses(), job);
  const { worker } = before;
  // Stopping it would take Curfew with it. It is reported as a survivor.
  if (worker && isProtected(worker)) return stopRun(machine, run, options);
  const isActive = worker !== null || before.isSupervised;
  const client = isActive ? clientOf(before) : null;
  const command = `\`claude stop ${shortIdOf(job)}\``;
  /** Resolves with why it failed, or null. */
  const tell = async (): Promise<string | null> =>
    client
      ? runClaude(client, ["stop", shortIdOf(job)], { signal: abort }).then(() => null, messageOf)
      : "Its `claude` program could not be found.";

  const ended = new Set<number>();
  let telling: Promise<string | null> | undefined;
  const result = await stopRun(machine, run, {
    ...options,
    async beforeSignal(processes) {
      await options.beforeSignal(processes);
      for (const { pid } of processes) ended.add(pid);
      // Force does not wait for a program to start. The daemon waits ten seconds before it starts a session again.
      if (!worker || telling || graceMs === null) return;
      telling = tell();
      await pollUntil(() => !lookUp(worker), { timeoutMs: Math.min(graceMs, OWN_EXIT_MS), signal: abort });
    },
  });
  if (!isActive) return result;
  if (ended.size === 0) await options.beforeSignal([]);
  const failure = await (telling ?? tell());

  const isOver = async (): Promise<boolean> => {
    const now = locate(await scanProcesses(), job);
    return !now.isSupervised && !now.worker;
  };
  if (result.survivors.length > 0) return result;
  if (!(await pollUntil(isOver, { timeoutMs: DELIST_MS, signal: abort })))
    throw new Unreachable(
      `Claude Code's daemon still lists it, and would start it again. ${failure ?? ""}`.trim(),
      `Run ${command}, or check the daemon with \`claude daemon status\`.`,
    );
  const gone = ended.size > 0 ? `${processCount(ended.size)} seen to be gone. ` : "";
  return {
    ...result,
    warnings: [...result.warnings, ...(failure ? [`Claude Code was not told of the stop. ${failure}`] : [])],
    proof: `${gone}${failure ? "No" : `After ${command}, no`} daemon of Claude Code lists it, so none starts it again.`,
  };
}
