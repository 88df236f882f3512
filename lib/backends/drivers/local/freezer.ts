import { freeze, thaw } from "@/lib/backends/processes/freeze";
import { lookUp } from "@/lib/backends/processes/inspector";
import { pollUntil } from "@/lib/util/wait";
import { summarise } from "../answers";
import type { FreezeResult, Freezer, ProcessSummary, Run } from "../contract";
import { claimOf, lookAt } from "./claims";
import type { Machine } from "./machine";
import { summariseSpared } from "./summaries";
import { settleSurroundings } from "./surroundings";

export const UNDER_A_SHELL =
  "It was typed at a shell, where a freeze needs a cgroup, and Curfew may not give it one.";

const NEXT_ROUND_MS = 2000;

/** Freezes processes of this machine. Each driver knows which of its runs would not stay frozen. */
export class LocalFreezer implements Freezer {
  constructor(
    private readonly machine: Machine,
    readonly obstacle: Freezer["obstacle"],
  ) {}

  async freeze(run: Run): Promise<FreezeResult> {
    const { tracker } = this.machine;
    const look = lookAt(tracker, run);
    const claim = claimOf(run);
    const isBetweenRounds = (): boolean => {
      const jobState = tracker.jobStateOf(run.agentId);
      return jobState !== undefined && !jobState.isOver && jobState.roots.length === 0;
    };
    const { neighbours } = await settleSurroundings(this.machine, run, true);
    const attempt = async (): ReturnType<typeof freeze> => {
      if (isBetweenRounds())
        await pollUntil(async () => (await look()) && !isBetweenRounds(), { timeoutMs: NEXT_ROUND_MS });
      return freeze(look);
    };
    const first = await attempt();
    // A round of its loop may have ended just before the signal, so try the next one.
    const missedRound = first.held.length === 0 && tracker.jobStateOf(run.agentId)?.isLoop;
    const { held, escaped } = missedRound ? await attempt() : first;
    const spared = summariseSpared([...(await look()).spared, ...neighbours]);
    // No frozen process blocks its shell, which would start the next round.
    const shell = isBetweenRounds() && claim?.shell && lookUp(claim.shell);
    if (!shell) return { held: held.map(summarise), escaped: escaped.map(summarise), spared };
    await thaw(look);
    return { held: [], escaped: [summarise(shell)], spared };
  }

  async thaw(run: Run): Promise<ProcessSummary[]> {
    return (await thaw(lookAt(this.machine.tracker, run))).map(summarise);
  }
}
