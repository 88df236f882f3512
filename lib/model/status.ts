import { plural } from "@/lib/util/format";
import type { AgentView } from "./shapes/agents";
import type { WorkSummary } from "./shapes/work";
import { VERB_WORDS } from "./wording";

export type StatusKey =
  | "working"
  | "idle"
  | "waiting"
  | "unresponsive"
  | "unknown"
  | "starting"
  | "changing"
  | "blocked"
  | "survivors"
  | "paused"
  | "hibernated"
  | "interrupted"
  | "dismissed"
  | "terminated"
  | "exited";

export interface Status {
  key: StatusKey;
  word: string;
}

const WORDS = {
  working: "Working",
  idle: "Idle",
  waiting: "Needs you",
  unresponsive: "Unresponsive",
  unknown: "Unknown",
  starting: "Starting",
  paused: "Paused",
  hibernated: "Hibernated",
  interrupted: "Interrupted",
  dismissed: "Off the fleet",
  terminated: "Terminated",
  exited: "Exited",
};

/** Phase, activity and any operation under way, as the one thing that an operator should know first. */
export function statusOf({
  phase,
  activity,
  operation,
  survivors,
  interrupted,
  dismissed,
}: AgentView): Status {
  if (operation?.needsPerson) return { key: "blocked", word: `${VERB_WORDS[operation.verb].label} blocked` };
  if (operation)
    return {
      key: "changing",
      word: `${VERB_WORDS[operation.verb].doing} ${operation.step}/${operation.stepCount}`,
    };
  if (survivors > 0)
    return {
      key: "survivors",
      word: phase === "exited" ? `Exited, ${survivors} left` : plural(survivors, "survivor"),
    };
  const key =
    (interrupted && "interrupted") || (dismissed && "dismissed") || (phase === "running" ? activity : phase);
  return { key, word: WORDS[key] };
}

export function describeWork(work: WorkSummary | null): string | null {
  if (!work) return null;
  if (work.underWay) return `${work.underWay} under way`;
  if (work.fileCount > 0) return `${work.fileCount} uncommitted`;
  return work.unpushed ? `${work.unpushed} unpushed` : "clean";
}

export function describeInterrupted(count: number): string {
  return `${plural(count, "agent was", "agents were")} running before the restart.`;
}
