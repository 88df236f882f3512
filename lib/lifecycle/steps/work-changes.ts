import type { AgentRow } from "@/db/schema";
import type { Disk } from "@/lib/backends/git/disk";
import type { Work } from "@/lib/backends/git/work";
import { activityOf } from "@/lib/lifecycle/runs/driver";
import { presentAgents } from "@/lib/lifecycle/runs/present";
import { cachedUntilWrite } from "@/lib/runtime/revisions";
import type { Runtime } from "@/lib/runtime/runtime";
import { keyBy } from "@/lib/util/collections";
import type { StepContext, StepResult } from "./step";

/** Where a commit shows in file times. This catches what they miss. */
const WATCHED_MS = 60_000;
/** Where it does not: on another machine, or in a repository that could not be read. */
const UNWATCHED_MS = 5000;
/** An agent that keeps writing is checked no more often than this. */
const SOONEST_MS = 2000;
/** So that another operation's writes do not each cost a look at every waiting kill's files. */
const BETWEEN_LOOKS_MS = 900;

const presentById = cachedUntilWrite(async (runtime) => keyBy(await presentAgents(runtime), ({ id }) => id));

/** What decides, besides its files, whether an agent's kill is blocked and whether it can be asked to commit. */
function stateOf(runtime: Runtime, agent: AgentRow): string {
  const { phase, frozen, openTasks, cliState } = agent;
  return JSON.stringify([phase, frozen, openTasks, cliState?.tree, activityOf(runtime, agent)]);
}

/** How a kill waits for a person: it checks again when the agent or its work has changed, and seldom otherwise. */
export function untilWorkChanges(
  { runtime, agent }: StepContext,
  atRisk: { disk: Disk; work: Work }[],
  checkedAt: number,
): Pick<StepResult, "retryMs" | "isOutdated"> {
  const state = stateOf(runtime, agent);
  let notBefore = performance.now() + SOONEST_MS;
  const isWatched = atRisk.every(({ disk, work }) => disk.wasTouchedSince && work.state === "repository");
  return {
    retryMs: isWatched ? WATCHED_MS : UNWATCHED_MS,
    async isOutdated() {
      if (performance.now() < notBefore) return false;
      notBefore = performance.now() + BETWEEN_LOOKS_MS;
      const current = (await presentById(runtime)).get(agent.id);
      if (!current || stateOf(runtime, current) !== state) return true;
      return atRisk.some(
        ({ disk, work }) => work.state === "repository" && disk.wasTouchedSince?.(work, checkedAt),
      );
    },
  };
}
