// Which agents an offline command reaches, and which it must leave.

import type { Kind } from "@/db/types";
import type { SparedAgent } from "@/lib/model/shapes/impact";
import { asSpared, whySpared } from "@/lib/model/spared";
import { meaningsAmong, onlyMeaning } from "@/lib/model/targets";
import { CurfewError } from "@/lib/util/errors";
import { type Target, wouldLoseDisk } from "./act";
import { mayRun, type OfflineAgent, type OfflineFleet } from "./fleet";

export interface Reach {
  targets: Target[];
  spared: SparedAgent[];
}

const ELSEWHERE = "it is not on this machine";

const isHere = (agent: OfflineAgent): agent is Target => agent.driver !== null;

function split(agents: OfflineAgent[], later: string): Reach {
  return {
    targets: agents.filter(isHere),
    spared: agents
      .filter((agent) => !isHere(agent))
      .map((agent) => asSpared(agent, `${ELSEWHERE}. ${later}`)),
  };
}

export function reachOfPause({ agents }: OfflineFleet): Reach {
  const isHeld = ({ seen, frozen }: OfflineAgent): boolean =>
    frozen && (seen?.state !== "alive" || seen.held);
  return split(
    agents.filter((agent) => mayRun(agent) && !isHeld(agent)),
    "The server pauses it when it is back",
  );
}

export function reachOfUnpause({ agents, isPaused }: OfflineFleet): Reach {
  if (!isPaused)
    throw new CurfewError(
      "FAILED_PRECONDITION",
      "The fleet is not paused.",
      "Only the server unpauses single agents.",
    );
  return split(
    agents.filter(({ isUnderFleetPause }) => isUnderFleetPause),
    "The server unpauses it when it is back",
  );
}

export function reachOfKill(
  { agents }: OfflineFleet,
  words: string[],
  scope: { workspace?: string; kind?: Kind },
): Reach {
  const candidates = agents.map((agent, seq) => ({
    ...agent,
    seq,
    endedAt: agent.phase === "terminated" ? new Date(0) : null,
  }));
  const named = words.flatMap((word) => {
    const found = onlyMeaning(word, meaningsAmong(candidates, word, scope));
    if (found) return found;
    throw new CurfewError(
      "NOT_FOUND",
      `There is no agent "${word}".`,
      "`curfew ls --offline` has the exact names.",
    );
  });
  const reached = new Set(agents.filter(({ id }) => named.some((one) => one.id === id)));
  const reach: Reach = { targets: [], spared: [] };
  for (const agent of reached) {
    if (!isHere(agent)) reach.spared.push(asSpared(agent, ELSEWHERE));
    else if (wouldLoseDisk(agent, "end"))
      reach.spared.push(
        asSpared(agent, "a kill would destroy its disk, and only the server can copy its work out"),
      );
    else reach.targets.push(agent);
    for (const child of agents.filter((one) => one.parentId === agent.id && !reached.has(one))) {
      const reason = whySpared(child);
      if (reason) reach.spared.push(asSpared(child, reason));
      else reached.add(child);
    }
  }
  return reach;
}
