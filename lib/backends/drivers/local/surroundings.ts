import { type Claim, hostShellOf } from "@/lib/backends/processes/claim";
import type { Owned, Spared } from "@/lib/backends/processes/ownership";
import { findShared } from "@/lib/backends/processes/shared";
import { foregroundJobOf, scriptOf } from "@/lib/backends/processes/shells";
import { type ProcessTable, scanProcesses } from "@/lib/backends/processes/table";
import type { Surroundings } from "@/lib/backends/processes/tracker";
import type { ProcessInfo } from "@/lib/backends/processes/types";
import type { Run } from "../contract";
import { panesOpenedBy } from "../tmux/opened-panes";
import { sharedAmong } from "../tmux/shared-server";
import { claimOf } from "./claims";
import type { Machine } from "./machine";

interface Survey extends Surroundings {
  /** Not the agent's, as far as can be proven, and close enough that a person should be told. */
  neighbours: Spared[];
  /** Its processes, before any were found to be shared or to be in panes that it opened. */
  owned: Owned;
  /** The scan that it was made from, if that found none of the agent's processes. */
  emptyIn: ProcessTable | null;
}

function hostsOf(table: ProcessTable, claim: Claim, roots: ProcessInfo[]): Spared[] {
  const shellId = hostShellOf(claim);
  const shell = shellId && table.find(shellId);
  if (!shell) {
    // An editor runs a command through a shell, which ends with that command.
    const above = roots[0] ? table.lineage(roots[0]).slice(1) : [];
    const last = above.findIndex((info) => !scriptOf(info)?.isLine);
    return above
      .slice(0, last + 1)
      .filter(({ pid }) => pid > 1 && pid !== claim.host?.pid)
      .map((process) => ({ process, reason: "The agent runs in it, and it is not part of the agent." }));
  }
  const rest = roots.length === 0 ? foregroundJobOf(table, shell) : [];
  return [
    {
      process: shell,
      reason: "It is the shell that the agent was typed into. A stop cancels the rest of that line.",
    },
    ...rest.map((process) => ({ process, reason: "It follows the agent on its line, and is no agent CLI." })),
  ];
}

/** Finds what the agent shares with others, the panes that it opened, and its hosts. Run just before acting on it. */
export async function surveySurroundings(
  { tracker, options }: Machine,
  agentId: string,
  claim: Claim | null,
  isFreeze: boolean,
): Promise<Survey> {
  const table = await scanProcesses();
  const owned = tracker.owned(table, agentId, claim, { shared: [], opened: [] });
  const { members } = owned;
  const roots = claim ? tracker.rootsOf(agentId, claim).flatMap((id) => table.find(id) ?? []) : [];
  const isOtherAgent = (info: ProcessInfo): boolean => (tracker.agentRootedAt(info) ?? agentId) !== agentId;
  const [servers, { opened, unproven }] = await Promise.all([
    sharedAmong(table, members, agentId),
    panesOpenedBy(table, { agentId, claim, roots, members, isOtherAgent, clis: options }),
  ]);
  const isAdopted = claim?.adopted && !tracker.jobStateOf(agentId)?.isOver;
  return {
    shared: [...findShared(table, { members, roots, clis: options, isFreeze }), ...servers],
    opened,
    neighbours: [...(isAdopted ? hostsOf(table, claim, roots) : []), ...unproven],
    owned,
    emptyIn: members.length === 0 ? table : null,
  };
}

/** Surveys the run's surroundings, and has the tracker keep to the result. */
export async function settleSurroundings(machine: Machine, run: Run, isFreeze: boolean): Promise<Survey> {
  const survey = await surveySurroundings(machine, run.agentId, claimOf(run), isFreeze);
  machine.tracker.settle(run.agentId, survey);
  return survey;
}
