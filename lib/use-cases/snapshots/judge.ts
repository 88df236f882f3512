import type { AgentRow } from "@/db/schema";
import { isLive } from "@/lib/model/phases";
import { sha256 } from "@/lib/util/ids";
import type { FoundSnapshot } from "./find";

export function whyAgentNeedsIt(agent: AgentRow, isBusy: boolean): string | null {
  if (!agent.endedAt || isLive(agent)) return "Its agent is still on the fleet.";
  if (isBusy) return "Its agent is being woken or stopped.";
  if (agent.pendingRescue || agent.uncopied) return "Its agent's last work is not saved yet.";
  return null;
}

/** Why a prune must leave the whole snapshot alone, or null. */
export function whyKept({ agent, isBusy, groups, copies, onDisk, trouble }: FoundSnapshot): string | null {
  const moved = groups.find((group) => group.moved);
  const parts = copies.flatMap(({ folders, contents }) =>
    contents.map((content, index) => ({ ...content, folder: folders[index] })),
  );
  const last = parts.find(({ unpushed }) => !unpushed.every((commit) => onDisk.includes(commit)));
  const reasons = [
    whyAgentNeedsIt(agent, isBusy),
    moved && `Someone has moved ${moved.moved} in ${moved.directory}.`,
    ...parts.map(({ change }) => change),
    last && `${last.folder} may be the only copy of a branch or stash that was never pushed.`,
    trouble && groups.length > 0 && `Part of it may be in a repository that cannot be read (${trouble}).`,
  ];
  return reasons.find((reason) => typeof reason === "string") ?? null;
}

/** It covers all that a prune would remove, so an id from a preview matches nothing that has changed since. */
export function idOf({ name, groups, copies }: FoundSnapshot): string {
  const holdings = [
    ...groups.map(({ isRemote, directory, refs }) => JSON.stringify([isRemote, directory, refs])),
    ...copies.map(({ folders }) => JSON.stringify(folders)),
  ];
  return `${name}@${sha256(holdings.sort().join("\n")).slice(0, 12)}`;
}
